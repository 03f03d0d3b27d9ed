#include "device/faults/faulty_context.hpp"

#include <cmath>
#include <map>

#include "device/faults/chooser.hpp"
#include "device/faults/forger.hpp"
#include "model/error.hpp"

namespace tickproof::faults {
namespace {

// What all of a context's queues and events share.
struct Injector {
    std::vector<FaultSpec> faults;
    Chooser chooser{faults};
    Forger forger{faults};
    std::map<const Kernel*, std::int64_t> launches;
};

// Where a blocking read or map has put its data; nothing for other operations.
std::span<std::byte> data_read_by(const Operation& operation) {
    if (const auto* read = std::get_if<op::Read>(&operation);
        read != nullptr && read->transport != Transport::enqueued) {
        return {static_cast<std::byte*>(read->to), read->region.bytes};
    }
    if (const auto* map = std::get_if<op::Map>(&operation); map != nullptr && map->blocking) {
        return {static_cast<std::byte*>(*map->address), map->region.bytes};
    }
    return {};
}

class FaultyEvents final : public EventSlots {
public:
    struct Slot : Injected {
        const Queue* queue = nullptr;
        std::int64_t enqueued_ns = 0;
        Sample timing;  // as the driver gave it
    };

    FaultyEvents(std::unique_ptr<EventSlots> inner, std::size_t count, Injector& injector)
        : inner_(std::move(inner)), slots_(count), injector_(injector) {}

    EventSlots* inner() { return inner_.get(); }
    Slot& at(std::size_t slot) { return slots_.at(slot); }

    void wait(std::size_t count) override {
        inner_->wait(count);
        const std::int64_t seen_ns = host_now_ns();
        std::map<const Queue*, std::int64_t> lags_ns;
        std::map<const Queue*, std::vector<Injected*>> stamped;
        std::int64_t longest_lag_ns = 0;
        for (std::size_t index = 0; index < count; ++index) {
            Slot& slot = slots_[index];
            slot.batched = lags_ns.contains(slot.queue);
            read_times(index);
            std::int64_t& lag_ns = lags_ns[slot.queue];
            lag_ns = slot.add_lag(lag_ns,
                                  (seen_ns - slots_.front().enqueued_ns) / static_cast<std::int64_t>(count));
            const FaultSpec* delay = slot.decision.find(Kind::delay);
            const bool wakes_late = delay != nullptr && delay->where == Where::wait;
            longest_lag_ns = std::max(longest_lag_ns, lag_ns + (wakes_late ? delay->by_ns : 0));
            if (slot.stamped) {
                stamped[slot.queue].push_back(&slot);
            }
        }
        for (const auto& [queue, batch] : stamped) {
            injector_.forger.forge(batch);
        }
        hold_until(seen_ns + longest_lag_ns);
    }

    void read_timing(std::size_t index, Sample& sample) override {
        const Slot& slot = slots_[index];
        const FaultSpec* missing = slot.decision.find(Kind::missing);
        const bool absent = missing != nullptr && missing->how != How::zero;
        const Times times = missing == nullptr ? slot.times : Times{};
        sample.stamps = slot.timing.stamps;
        for (const Stamp stamp : all_stamps) {
            if (sample.stamps && slot.stamped && (*sample.stamps)[stamp]) {
                (*sample.stamps)[stamp] = absent ? std::nullopt : std::optional(times[stamp]);
            }
        }
        if (slot.timing.duration_ns && !absent) {
            const FaultSpec* order = slot.decision.find(Kind::order);
            sample.duration_ns = order != nullptr ? -order->by_ns : times.duration_ns();
        }
    }

    bool is_complete(std::size_t slot) const override { return inner_->is_complete(slot); }
    void release(std::size_t slot) override { inner_->release(slot); }

private:
    // Only what the driver gave is handed on. A duration is placed on the host's clock, where a wrap can meet
    // it.
    void read_times(std::size_t index) {
        Slot& slot = slots_[index];
        if (!slot.stamped) {
            return;
        }
        inner_->read_timing(index, slot.timing);
        slot.stamped = read(slot.timing, Channel::event).has_value();
        for (const Stamp stamp : all_stamps) {
            slot.times[stamp] = slot.timing.stamps ? (*slot.timing.stamps)[stamp].value_or(0)
                                                   : static_cast<std::uint64_t>(slot.enqueued_ns);
        }
        slot.times.shift_from(Stamp::end, slot.timing.duration_ns.value_or(0));
    }

    std::unique_ptr<EventSlots> inner_;
    std::vector<Slot> slots_;
    Injector& injector_;
};

class FaultyQueue final : public Queue {
public:
    FaultyQueue(Queue& inner, bool timed, Injector& injector)
        : inner_(inner), timed_(timed), injector_(injector) {}

    void enqueue(const Operation& operation, EventSlots* events, std::size_t slot) override {
        auto* own = static_cast<FaultyEvents*>(events);
        const bool stamped = timed_ && own != nullptr;
        const std::int64_t begin_ns = host_now_ns();
        Decision decision = inject(operation, stamped, [&](const Operation& real) {
            inner_.enqueue(real, own == nullptr ? nullptr : own->inner(), slot);
        });
        if (own != nullptr) {
            own->at(slot) = {
                {.decision = std::move(decision), .type = type_of(operation), .stamped = stamped},
                this,
                begin_ns};
        }
    }

    void run(const Operation& operation) override {
        inject(operation, false, [&](const Operation& real) { inner_.run(real); });
    }

    void stage(const Operation& operation, int launches) override { inner_.stage(operation, launches); }
    void hold() override { inner_.hold(); }
    void release() noexcept override { inner_.release(); }
    void flush() override { inner_.flush(); }
    void finish() override { inner_.finish(); }

private:
    Decision inject(const Operation& operation, bool stamped, const auto& forward) {
        const auto* launch = std::get_if<op::Launch>(&operation);
        Decision decision =
            injector_.chooser.decide(type_of(operation), !data_read_by(operation).empty(), stamped,
                                     launch == nullptr ? 0 : injector_.launches[launch->kernel]++);
        if (!misbehave(decision)) {
            throw Error("enqueue a command", "an injected fault makes the call fail");
        }
        if (const FaultSpec* delay = decision.find(Kind::delay);
            delay != nullptr && delay->where == Where::enqueue) {
            hold_until(host_now_ns() + delay->by_ns);
        }
        const FaultSpec* wrong = decision.find(Kind::wrong_answer);
        forward(wrong != nullptr && wrong->how == How::skip ? op::Marker{} : operation);
        if (wrong != nullptr) {
            corrupt(data_read_by(operation), wrong->how);
        }
        return decision;
    }

    Queue& inner_;
    bool timed_;
    Injector& injector_;
};

class FaultyContext final : public DeviceContext {
public:
    FaultyContext(std::unique_ptr<DeviceContext> inner, std::vector<FaultSpec> faults)
        : inner_(std::move(inner)), injector_{std::move(faults)} {}

    DeviceContext& native() override { return inner_->native(); }
    DeviceLimits limits() const override { return inner_->limits(); }
    std::unique_ptr<Buffer> allocate(std::size_t bytes) override { return inner_->allocate(bytes); }
    std::unique_ptr<HostBlock> pin(std::size_t bytes) override { return inner_->pin(bytes); }
    std::unique_ptr<Buffer> allocate_image(const ImageShape& shape) override {
        return inner_->allocate_image(shape);
    }
    void drain() noexcept override { inner_->drain(); }

    std::unique_ptr<Kernel> kernel(const std::string& file, const std::string& name,
                                   const std::string& options) override {
        const std::int64_t begin_ns = host_now_ns();
        std::unique_ptr<Kernel> made = inner_->kernel(file, name, options);
        injector_.launches.erase(made.get());  // an earlier kernel may have had its address
        slow_build(begin_ns);
        return made;
    }

    std::unique_ptr<KernelProgram> build(const ProgramSource& source) override {
        const std::int64_t begin_ns = host_now_ns();
        std::unique_ptr<KernelProgram> program = inner_->build(source);
        slow_build(begin_ns);
        return program;
    }

    Queue& queue(TimingMethod method, int index) override {
        return queues_
            .try_emplace({method, index}, inner_->queue(method, index), method != TimingMethod::none,
                         injector_)
            .first->second;
    }

    std::unique_ptr<EventSlots> reserve_events(std::size_t count) override {
        return std::make_unique<FaultyEvents>(inner_->reserve_events(count), count, injector_);
    }

    std::optional<std::uint64_t> device_timer() override {
        const std::optional<std::uint64_t> reading = inner_->device_timer();
        return reading ? std::optional(injector_.forger.device_timer(*reading)) : std::nullopt;
    }

private:
    void slow_build(std::int64_t begin_ns) const {
        for (const FaultSpec& fault : injector_.faults) {
            if (fault.kind == Kind::build) {
                hold_until(begin_ns +
                           std::llround(static_cast<double>(host_now_ns() - begin_ns) * fault.factor));
            }
        }
    }

    std::unique_ptr<DeviceContext> inner_;
    Injector injector_;
    std::map<std::pair<TimingMethod, int>, FaultyQueue> queues_;
};

}  // namespace

std::unique_ptr<DeviceContext> with_faults(std::unique_ptr<DeviceContext> inner,
                                           std::vector<FaultSpec> faults) {
    return std::make_unique<FaultyContext>(std::move(inner), std::move(faults));
}

}  // namespace tickproof::faults
