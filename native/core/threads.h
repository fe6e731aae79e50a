#pragma once

#include <functional>
#include <thread>

namespace kernelpact {

// Throws an `out-of-memory` Failure if the system refuses. `name` is a literal of up to 15 bytes.
std::thread startThread(const char* name, std::function<void()> body);

}  // namespace kernelpact
