#pragma once

// Stacks that take turns on one thread.

#include <stddef.h>

#if defined(__x86_64__) && !defined(KERNELPACT_PORTABLE_FIBERS)

// Saves the registers that a call preserves on this stack, and restores them from the other.
asm(R"(
  .pushsection .text
  .p2align 4
  .type kernelpactSwitchStacks, @function
kernelpactSwitchStacks:
  pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp
  ret
  .popsection
)");

extern "C" __attribute__((visibility("hidden"))) void kernelpactSwitchStacks(void** save,
                                                                             void* resume);

namespace kernelpact {

class Fiber {
 public:
  // `body` must never return.
  void prepare(char* stack, size_t bytes, void (*body)()) {
    constexpr int kSavedRegisters = 6;
    // The spare slot stands for a return address, which gives `body` the alignment of a call.
    void** top = reinterpret_cast<void**>(stack + bytes);
    top[-1] = nullptr;
    top[-2] = reinterpret_cast<void*>(body);
    stackPointer_ = top - 2 - kSavedRegisters;
  }

  void switchTo(Fiber& other) { kernelpactSwitchStacks(&stackPointer_, other.stackPointer_); }

 private:
  void* stackPointer_;
};

}  // namespace kernelpact

#else

#include <ucontext.h>

namespace kernelpact {

// Much slower: each switch makes a system call.
class Fiber {
 public:
  void prepare(char* stack, size_t bytes, void (*body)()) {
    getcontext(&context_);
    context_.uc_stack.ss_sp = stack;
    context_.uc_stack.ss_size = bytes;
    makecontext(&context_, body, 0);
  }

  void switchTo(Fiber& other) { swapcontext(&context_, &other.context_); }

 private:
  ucontext_t context_;
};

}  // namespace kernelpact

#endif
