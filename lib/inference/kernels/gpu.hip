// The operators for GPUs. ../operators/catalog.ts defines ELEMENT, WAVE_SIZE and the kind of matrix
// units, if there are any to use.

using Element = ELEMENT;
constexpr unsigned kWave = WAVE_SIZE;
constexpr unsigned kGatherThreads = 128;

#include "gpu/wave.h"

#include "common.h"

#include "gpu/plain.h"
#include "gpu/rows.h"

#if defined(USE_MFMA) || defined(USE_WMMA) || defined(USE_TENSOR_CORES)
#include "gpu/matrix_units.h"

#include "gpu/attention.h"
#include "gpu/matmul.h"
#endif
