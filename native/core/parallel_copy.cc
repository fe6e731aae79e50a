#include "core/parallel_copy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/thread_pool.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace kernelpact {
namespace {

constexpr unsigned kMaxThreads = 12;
constexpr size_t kPieceBytes = size_t{128} * 1024;
constexpr size_t kLeastParallelBytes = size_t{1024} * 1024;

#if defined(__SSE2__)
constexpr size_t kLine = 64;
constexpr size_t kPage = 4096;
constexpr size_t kStripe = 4 * kPage;

// A plain store first reads the line that it overwrites, which costs a third of the bandwidth.
// memcpy avoids that only for blocks far larger than our pieces.
void copyLine(std::byte* to, const std::byte* from) {
  const auto* source = reinterpret_cast<const __m128i*>(from);
  auto* target = reinterpret_cast<__m128i*>(to);
  for (size_t i = 0; i < kLine / sizeof(__m128i); ++i) {
    _mm_stream_si128(target + i, _mm_loadu_si128(source + i));
  }
}

// A CPU prefetches within a page only, so reading several abreast keeps more loads in flight.
void copyStripe(std::byte* to, const std::byte* from) {
  for (size_t line = 0; line < kPage; line += kLine) {
    for (size_t at = line; at < kStripe; at += kPage) copyLine(to + at, from + at);
  }
}
#endif

void copyPastCache(std::byte* to, const std::byte* from, size_t bytes) {
  size_t done = 0;
#if defined(__SSE2__)
  done = std::min(bytes, -reinterpret_cast<uintptr_t>(to) % kLine);
  std::memcpy(to, from, done);
  for (; done + kStripe <= bytes; done += kStripe) copyStripe(to + done, from + done);
  for (; done + kLine <= bytes; done += kLine) copyLine(to + done, from + done);
  _mm_sfence();
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace

void parallelCopy(std::byte* to, const std::byte* from, size_t bytes) {
  const bool overlaps = std::less<>()(to, from + bytes) && std::less<>()(from, to + bytes);
  if (bytes < kLeastParallelBytes || overlaps) {
    std::memmove(to, from, bytes);
    return;
  }
  static auto* const pool = new ThreadPool(std::min(usableCores(), kMaxThreads), "kp-copy");
  pool->run(bytes, kPieceBytes, [=](uint64_t begin, uint64_t end) {
    copyPastCache(to + begin, from + begin, end - begin);
  });
}

}  // namespace kernelpact
