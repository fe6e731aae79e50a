#include "xdna/buffer.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>

#include "core/failure.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace kernelpact::xdna {
namespace {

uint64_t roundUp(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

[[noreturn]] void failToLock(uint64_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  const bool isUnlimited = limit.rlim_cur == RLIM_INFINITY;
  throw Failure("out-of-memory",
                "The NPU needs " + std::to_string(bytes) +
                    " more bytes of locked memory, and this process's limit is " +
                    (isUnlimited ? "unlimited" : std::to_string(limit.rlim_cur) + " bytes") + ".",
                "Raise the limit: `ulimit -l unlimited` in a shell, LimitMEMLOCK=infinity for a "
                "systemd service, or --ulimit memlock=-1 for a container.");
}

std::byte* mapOrFail(void* at, uint64_t bytes, int protection, int flags, int file,
                     uint64_t offset) {
  void* mapped = mmap(at, bytes, protection, flags, file, static_cast<off_t>(offset));
  if (mapped == MAP_FAILED && errno == EAGAIN) failToLock(bytes);
  if (mapped == MAP_FAILED) check(errno, "map a buffer");
  return static_cast<std::byte*>(mapped);
}

#ifdef __x86_64__
bool hasFastFlush() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  return __get_cpuid_count(7, 0, &a, &b, &c, &d) != 0 && (b & bit_CLFLUSHOPT) != 0;
}

[[gnu::target("clflushopt")]] void flushLines(uintptr_t start, uintptr_t end) {
  constexpr uintptr_t kLineBytes = 64;
  static const bool isFast = hasFastFlush();
  _mm_mfence();
  for (uintptr_t line = start - start % kLineBytes; line < end; line += kLineBytes) {
    if (isFast) {
      _mm_clflushopt(reinterpret_cast<void*>(line));
    } else {
      _mm_clflush(reinterpret_cast<void*>(line));
    }
  }
  _mm_mfence();
}
#else
// Only x86 processors have this NPU; elsewhere there is only the simulator.
void flushLines(uintptr_t /*start*/, uintptr_t /*end*/) {}
#endif

}  // namespace

void failForLackOfHeap(const std::string& what) {
  throw Failure("out-of-memory", "The NPU's heap of 64 MiB has no room for " + what + ".",
                "Dispose kernels that are no longer needed.");
}

void flush(std::span<const std::byte> bytes) {
  const uint64_t start = abi::pointerTo(bytes.data());
  if (!bytes.empty()) flushLines(start, start + bytes.size());
}

std::unique_ptr<Buffer> Buffer::create(const Driver& driver, abi::BufferType type, uint64_t bytes) {
  std::unique_ptr<Buffer> buffer(new Buffer(driver, bytes));
  abi::CreateBuffer request{.flags = 0, .pages = 0, .bytes = bytes, .type = type, .handle = 0};
  check(driver.call(request), "create a buffer");
  buffer->handle_ = request.handle;
  const uint64_t offset = buffer->describe();

  constexpr int kReadWrite = PROT_READ | PROT_WRITE;
  if (type == abi::kHeap) {
    // The heap is mapped at a multiple of its size, as XRT does.
    std::byte* room = mapOrFail(nullptr, 2 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    buffer->mapping_ = {room, 2 * bytes};
    void* aligned = reinterpret_cast<void*>(roundUp(abi::pointerTo(room), bytes));
    buffer->host_ =
        mapOrFail(aligned, bytes, kReadWrite, MAP_SHARED | MAP_FIXED, driver.descriptor(), offset);
  } else {
    buffer->host_ = mapOrFail(nullptr, bytes, kReadWrite, MAP_SHARED, driver.descriptor(), offset);
    buffer->mapping_ = buffer->bytes();
  }
  // Unless the driver assigns addresses, the NPU shares the process's.
  if (buffer->address_ == abi::kNoAddress) buffer->address_ = abi::pointerTo(buffer->host_);
  return buffer;
}

std::unique_ptr<Buffer> Buffer::createIn(const Buffer& heap, uint64_t bytes) {
  std::unique_ptr<Buffer> buffer(new Buffer(heap.driver_, bytes));
  abi::CreateBuffer request{
      .flags = 0, .pages = 0, .bytes = bytes, .type = abi::kInHeap, .handle = 0};
  const int error = heap.driver_.call(request);
  if (error == ENOSPC || error == EAGAIN) {
    failForLackOfHeap(std::to_string(bytes) + " more bytes of programs");
  }
  check(error, "create a buffer in its heap");
  buffer->handle_ = request.handle;
  buffer->describe();
  const uint64_t offset = buffer->address_ - heap.address_;
  if (offset > heap.size_ || bytes > heap.size_ - offset) check(EFAULT, "place a buffer");
  buffer->host_ = heap.host_ + offset;
  return buffer;
}

std::unique_ptr<Buffer> Buffer::pin(const Driver& driver, std::byte* pages, uint64_t bytes) {
  std::unique_ptr<Buffer> buffer(new Buffer(driver, bytes));
  abi::OneRange range{-1, 1, abi::pointerTo(pages), roundUp(bytes, abi::kPageBytes)};
  abi::CreateBuffer request{
      .flags = 0, .pages = abi::pointerTo(&range), .bytes = 0, .type = abi::kData, .handle = 0};
  const int error = driver.call(request);
  // A limit of 0 gives EPERM.
  if (error == ENOMEM || error == EPERM) failToLock(range.bytes);
  // Older drivers take no such table, and none takes pages that another driver has mapped.
  check(error, "use a process's own pages");
  buffer->handle_ = request.handle;
  buffer->describe();
  buffer->host_ = pages;
  if (buffer->address_ == abi::kNoAddress) buffer->address_ = range.address;
  return buffer;
}

Buffer::~Buffer() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
  abi::CloseBuffer request{handle_, 0};
  if (handle_ != 0) driver_.call(request);
}

uint64_t Buffer::describe() {
  abi::DescribeBuffer request{};
  request.handle = handle_;
  check(driver_.call(request), "describe a buffer");
  address_ = request.deviceAddress;
  return request.mapOffset;
}

void Buffer::publish(std::span<const std::byte> content) const {
  std::copy(content.begin(), content.end(), host_);
  flush(bytes());
}

}  // namespace kernelpact::xdna
