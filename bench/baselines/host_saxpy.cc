// Saxpy as a threaded C++ loop. It answers each line of its input with microseconds for one pass.

#include <sys/mman.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>

namespace {

constexpr long kElements = 16L << 20;
constexpr int kPasses = 50;

// On huge pages, as the host device's buffers are.
float* allocate() {
  auto* values = static_cast<float*>(std::aligned_alloc(2 << 20, kElements * sizeof(float)));
  madvise(values, kElements * sizeof(float), MADV_HUGEPAGE);
#pragma omp parallel for
  for (long i = 0; i < kElements; ++i) values[i] = 1;
  return values;
}

}  // namespace

int main() {
  const float* __restrict x = allocate();
  float* __restrict y = allocate();
  for (std::string line; std::getline(std::cin, line);) {
    const auto began = std::chrono::steady_clock::now();
    for (int pass = 0; pass < kPasses; ++pass) {
#pragma omp parallel for
      for (long i = 0; i < kElements; ++i) y[i] = 2 * x[i] + y[i];
    }
    const auto took = std::chrono::steady_clock::now() - began;
    std::cout << std::chrono::duration<double, std::micro>(took).count() / kPasses << std::endl;
  }
  return y[0] > 0 ? 0 : 1;
}
