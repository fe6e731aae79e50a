#include "simulator/gpu/threads.h"

#include <pthread.h>

#include <csignal>
#include <thread>

namespace kernelpact::simulator {

void startThread(const char* name, std::function<void()> body) {
  std::thread([name, body = std::move(body)] {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int crash : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) sigdelset(&blocked, crash);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    pthread_setname_np(pthread_self(), name);
    body();
  }).detach();
}

TaskThreads::TaskThreads(const char* name, unsigned threads) {
  for (unsigned i = 0; i < threads; ++i) startThread(name, [this] { serve(); });
}

void TaskThreads::post(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  posted_.notify_one();
}

void TaskThreads::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [this] { return !tasks_.empty(); });
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace kernelpact::simulator
