// The operators for CPU cores. A block is one thread, which works in vectors.

using Element = float;
constexpr unsigned kGatherThreads = 1;

#include "host/lanes.h"

#include "common.h"

#include "host/panel.h"

#include "host/attention.h"
#include "host/matmul.h"
#include "host/rows.h"
