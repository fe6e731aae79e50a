#include "hip/hip_queue.h"

#include "core/exit_gate.h"

namespace kernelpact::hip {
namespace {

struct HipEvent : Event {
  HipEvent(const Gpu& gpu, bool timed) : gpu(gpu) {
    const Driver& driver = gpu.enter();
    driver.check(driver.createEvent(&handle, timed ? 0 : kEventDisableTiming), "create an event");
  }

  ~HipEvent() override {
    gpu.release([this](const Driver& driver) { return driver.destroyEvent(handle); });
  }

  bool isDone() override {
    const auto query = [this](const Driver& driver) { return driver.queryEvent(handle); };
    return gpu.driver().isDone(gpu.reenter(query));
  }

  double millisecondsSince(Event& earlier) override {
    const Driver& driver = gpu.enter();
    float elapsed = 0;
    driver.check(driver.elapsedTime(&elapsed, static_cast<HipEvent&>(earlier).handle, handle),
                 "read the time between two events");
    return elapsed;
  }

  const Gpu& gpu;
  EventHandle handle = nullptr;
};

struct HipGraph : Graph {
  explicit HipGraph(const Gpu& gpu) : gpu(gpu) {
    const Driver& driver = gpu.enter();
    driver.check(driver.createGraph(&source, 0), "create a graph");
  }

  ~HipGraph() override {
    if (executable != nullptr) {
      gpu.release([this](const Driver& driver) { return driver.destroyExecutable(executable); });
    }
    gpu.release([this](const Driver& driver) { return driver.destroyGraph(source); });
  }

  void build(const std::vector<Operation>& operations, const Dependencies& dependencies) {
    const Driver& driver = gpu.enter();
    nodes.resize(operations.size());
    std::vector<NodeHandle> after;
    for (size_t index = 0; index < operations.size(); ++index) {
      after.clear();
      for (const uint32_t earlier : dependencies[index]) after.push_back(nodes[earlier]);
      const NodeSite site{source, after, gpu.context()};
      const auto add = [&](const auto& work) { return driver.addNode(&nodes[index], site, work); };
      driver.check(std::visit(add, operations[index]), "add to a graph");
    }
    driver.check(driver.instantiate(&executable, source, 0), "instantiate a graph");
  }

  void update(size_t index, const Launch& launch) override {
    const Driver& driver = gpu.enter();
    driver.check(driver.updateNode(executable, nodes[index], launch), "update a graph");
  }

  const Gpu& gpu;
  // Kept because HIP cannot update an executable graph without it.
  GraphHandle source = nullptr;
  ExecutableHandle executable = nullptr;
  std::vector<NodeHandle> nodes;
};

class HipQueue : public Queue {
 public:
  explicit HipQueue(const Gpu& gpu) : gpu_(gpu) {
    const Driver& driver = gpu.enter();
    driver.check(driver.createStream(&stream_, kStreamNonBlocking), "create a stream");
  }

  ~HipQueue() override {
    gpu_.release([this](const Driver& driver) {
      waitForWork(driver);
      return driver.destroyStream(stream_);
    });
  }

  void run(const Launch& launch) override {
    ExtraArguments extra(launch, gpu_.driver().launchEnd);
    onStream("launch the kernel", [&](const Driver& driver) {
      const auto& [grid, block, sharedBytes] = launch.geometry;
      return driver.launch(static_cast<FunctionHandle>(launch.function->entry), grid[0], grid[1],
                           grid[2], block[0], block[1], block[2], sharedBytes, stream_, nullptr,
                           extra.list());
    });
  }

  void run(const Copy& copy) override {
    const Driver& driver = gpu_.enter();
    driver.check(driver.copy(copy, stream_), "copy");
  }

  void run(const Fill& fill) override {
    const Driver& driver = gpu_.enter();
    const Address to = fill.to.address();
    Status status = kSuccess;
    if (fill.width == 1) status = driver.fill8(to, fill.pattern, fill.count, stream_);
    if (fill.width == 2) status = driver.fill16(to, fill.pattern, fill.count, stream_);
    if (fill.width == 4) status = driver.fill32(to, fill.pattern, fill.count, stream_);
    driver.check(status, "fill a buffer");
  }

  void record(Event& event) override {
    onStream("record an event", [&](const Driver& driver) {
      return driver.recordEvent(static_cast<HipEvent&>(event).handle, stream_);
    });
  }

  bool follow(Event& event) override {
    onStream("order two streams", [&](const Driver& driver) {
      return driver.followEvent(stream_, static_cast<HipEvent&>(event).handle, 0);
    });
    return true;
  }

  void replay(Graph& graph) override {
    const Driver& driver = gpu_.enter();
    driver.check(driver.launchGraph(static_cast<HipGraph&>(graph).executable, stream_),
                 "launch a graph");
  }

 private:
  // What the work uses is freed next, so one error is not taken to mean that it is over.
  void waitForWork(const Driver& driver) const {
    for (int failures = 0; failures < kMaxFailuresInARow;) {
      const Status status = driver.queryStream(stream_);
      if (status == kSuccess) {
        // Returns at once by now. Without it HIP 6 never frees the stream's last command.
        if (driver.finishStream(stream_) != kSuccess) driver.forgetError();
        return;
      }
      failures = status == kNotReady ? 0 : failures + 1;
      if (failures > 0) driver.forgetError();
      exit_gate::sleepOutside(std::chrono::milliseconds(1));
    }
  }

  template <typename Call>
  void onStream(const char* doing, Call call) const {
    gpu_.driver().check(gpu_.reenter(call), doing);
  }

  const Gpu& gpu_;
  StreamHandle stream_ = nullptr;
};

}  // namespace

std::unique_ptr<Queue> createQueue(const Gpu& gpu) { return std::make_unique<HipQueue>(gpu); }

std::unique_ptr<Event> createEvent(const Gpu& gpu, bool timed) {
  return std::make_unique<HipEvent>(gpu, timed);
}

std::unique_ptr<Graph> createGraph(const Gpu& gpu, const std::vector<Operation>& operations,
                                   const Dependencies& dependencies) {
  auto graph = std::make_unique<HipGraph>(gpu);
  graph->build(operations, dependencies);
  return graph;
}

}  // namespace kernelpact::hip
