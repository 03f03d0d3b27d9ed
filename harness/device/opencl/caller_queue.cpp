#include "device/caller_queue.hpp"

#include <mutex>

#include "device/opencl/backend.hpp"
#include "device/opencl/events.hpp"
#include "device/opencl/inventory.hpp"

namespace tickproof {
namespace {

struct AdoptedContext {
    cl::Context handle;
    cl::Device device_handle;
    Device device;
    std::unique_ptr<DeviceContext> context;
};

// The last one is kept with its built kernels. Keeping more would keep the caller's contexts alive.
std::shared_ptr<AdoptedContext> adopt_context(const cl::CommandQueue& queue) {
    // Never destroyed: the driver may shut down first.
    static auto& last = *new std::shared_ptr<AdoptedContext>;
    const auto context = queue.getInfo<CL_QUEUE_CONTEXT>();
    const auto device = queue.getInfo<CL_QUEUE_DEVICE>();
    if (!last || last->handle() != context() || last->device_handle() != device()) {
        // Never released, so that a later sub-device cannot get this handle.
        check(clRetainDevice(device()), "clRetainDevice");
        last = std::make_shared<AdoptedContext>(context, device, describe_device(device),
                                                opencl_context(device, context));
    }
    return last;
}

bool holds(const std::vector<cl::Event>& events, const cl::Event& wanted) {
    return std::ranges::any_of(events, [&](const cl::Event& event) { return event() == wanted(); });
}

class OpenClCallerQueue final : public CallerQueue {
public:
    explicit OpenClCallerQueue(cl_command_queue queue)
        : queue_(queue, true), adopted_(adopt_context(queue_)) {
        if ((queue_.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_PROFILING_ENABLE) == 0) {
            throw Error("time on this queue", "it gives no stamps",
                        "Create it with properties=pyopencl.command_queue_properties.PROFILING_ENABLE.");
        }
    }

    const Device& device() const override { return adopted_->device; }
    const void* device_key() const override { return adopted_->device_handle(); }
    DeviceContext& context() override { return *adopted_->context; }

    // A barrier holds an out-of-order queue too.
    void close_gate() override {
        const cl::UserEvent gate(adopted_->handle);
        check(clEnqueueBarrierWithWaitList(queue_(), 1, &gate(), nullptr), "clEnqueueBarrierWithWaitList");
        const std::scoped_lock lock(guard_);
        gate_ = gate;
    }

    bool extend_gate() override { return false; }

    void open_gate() noexcept override {
        const std::scoped_lock lock(guard_);
        if (gate_() != nullptr) {
            clSetUserEventStatus(gate_(), CL_COMPLETE);
            clReleaseEvent(std::exchange(gate_(), nullptr));
        }
    }

    void begin() override {
        own_.clear();
        foreign_.clear();
    }

    void end(std::span<void* const> events, bool /*note_return*/) override {
        const std::scoped_lock lock(guard_);
        if (events.size() == 1 && events.front() == launched_()) {
            own_ = {launched_};
            return;
        }
        const std::vector<cl::Event> earlier = std::exchange(given_, {});
        for (void* handle : events) {
            const cl::Event event(static_cast<cl_event>(handle), true);
            const bool is_repeat = holds(given_, event) || holds(earlier, event);
            given_.push_back(event);
            const auto its_queue = event.getInfo<CL_EVENT_COMMAND_QUEUE>();
            // A user event has no queue, and one that is done while the gate is shut is of an earlier call.
            if (is_repeat || its_queue() == nullptr ||
                (its_queue() == queue_() && gate_() != nullptr &&
                 event.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() == CL_COMPLETE)) {
                continue;
            }
            (its_queue() == queue_() ? own_ : foreign_).push_back(event);
        }
    }

    // One at a time, since they may be of several contexts.
    void wait() override {
        for (const std::vector<cl::Event>* events : {&own_, &foreign_}) {
            std::ranges::for_each(*events, [](const cl::Event& event) { wait_for_event(event()); });
        }
    }

    EnqueuedWork read() override {
        EnqueuedWork work{.elsewhere = !foreign_.empty()};
        for (const cl::Event& event : own_) {
            const cl_command_type type = event.getInfo<CL_EVENT_COMMAND_TYPE>();
            if (type != CL_COMMAND_MARKER && type != CL_COMMAND_BARRIER) {
                work.commands.push_back({.stamps = read_stamps(event())});
                work.only_kernels = work.only_kernels && type == CL_COMMAND_NDRANGE_KERNEL;
            }
        }
        return work;
    }

    void finish() override { check(clFinish(queue_()), "clFinish"); }

    void* launch(const op::Launch& launch, std::optional<void*> other_queue) override {
        launched_ = enqueue_launch(static_cast<cl_command_queue>(other_queue.value_or(queue_())), launch);
        return launched_();
    }

private:
    cl::CommandQueue queue_;
    std::shared_ptr<AdoptedContext> adopted_;
    std::mutex guard_;
    cl::UserEvent gate_;  // null while it is open
    std::vector<cl::Event>
        given_;  // by the caller's last call; a list of events often grows from call to call
    std::vector<cl::Event> own_;
    std::vector<cl::Event> foreign_;
    cl::Event launched_;
};

}  // namespace

std::unique_ptr<CallerQueue> opencl_caller_queue(void* queue) {
    return std::make_unique<OpenClCallerQueue>(static_cast<cl_command_queue>(queue));
}

}  // namespace tickproof
