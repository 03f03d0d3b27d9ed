#include "runner/timing_loop.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <numeric>
#include <thread>

#include "device/opencl/events.hpp"
#include "device/opencl/session.hpp"
#include "stats/random.hpp"

namespace tickproof {
namespace {

// Far below any deadline, and too seldom to disturb the driver.
constexpr std::chrono::milliseconds poll_period{50};

std::vector<Sample> planned_samples(const Timing& timing, std::uint64_t seed) {
    Random random(seed);
    std::vector<int> block(timing.variants.size());
    std::iota(block.begin(), block.end(), 0);
    std::vector<Sample> samples(timing.most_samples());
    for (std::size_t index = 0; index < samples.size(); ++index) {
        if (timing.shuffled && index % block.size() == 0) {
            shuffle(block, random);
        }
        samples[index].variant = block[index % block.size()];
        samples[index].queue = timing.queue_of(index);
    }
    return samples;
}

// Holds a batch back until it is opened, and never stays shut, even when an enqueue fails.
class Gate {
public:
    explicit Gate(const cl::Context& context) : event_(context) {}
    Gate(const Gate&) = delete;
    Gate& operator=(const Gate&) = delete;
    ~Gate() { clSetUserEventStatus(event_(), CL_COMPLETE); }

    const cl_event* event() { return &event_(); }

private:
    cl::UserEvent event_;
};

bool is_complete(cl_event event) {
    cl_int status = CL_QUEUED;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status == CL_COMPLETE;
}

// Each command that completes during a clFinish is progress, so a long queue that is merely slow is no hang.
class FinishWatcher {
public:
    explicit FinishWatcher(TrialContext& context)
        : thread_([this, &context](const std::stop_token& stop) { report_progress(context, stop); }) {}

    cl_int finish(cl_command_queue queue, std::span<const cl::Event> events) {
        watch(events);
        const cl_int status = clFinish(queue);
        watch({});
        return status;
    }

private:
    void watch(std::span<const cl::Event> events) {
        const std::scoped_lock lock(guard_);
        pending_ = events;
    }

    void report_progress(TrialContext& context, const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            std::this_thread::sleep_for(poll_period);
            const std::scoped_lock lock(guard_);
            for (; !pending_.empty() && is_complete(pending_.front()()); pending_ = pending_.subspan(1)) {
                context.progress();
            }
        }
    }

    std::mutex guard_;
    std::span<const cl::Event> pending_;
    std::jthread thread_;
};

class TimingLoop {
public:
    TimingLoop(TrialContext& context, Command& command, TelemetryLog& telemetry)
        : context_(context),
          command_(command),
          telemetry_(telemetry),
          timing_(context.job().timing),
          samples_(planned_samples(timing_, context.seed())),
          events_(timing_.mode == Mode::serial ? 1 : timing_.depth) {
        for (const Variant& variant : timing_.variants) {
            std::vector<cl_command_queue>& queues = queues_of_variant_.emplace_back();
            for (int index = 0; index < timing_.queues(); ++index) {
                queues.push_back(context.session().queue(variant.profiling, index)());
            }
        }
        if (context.job().text("wait") == "clFinish") {
            watcher_.emplace(context);
        }
    }

    // Runs on to the end of this many blocks, or less far when the budget is spent.
    void run_blocks(int least, int most, std::int64_t budget_ns) {
        const std::size_t variants = timing_.variants.size();
        const std::size_t may_stop = next_ + least * variants;
        const std::size_t end = next_ + most * variants;
        const std::int64_t limit_ns = host_now_ns() + budget_ns;
        while (next_ < end) {
            const std::span<Sample> batch =
                std::span(samples_).subspan(next_, std::min(events_.size(), end - next_));
            run_batch(batch);
            if (budget_ns > 0 && next_ >= may_stop && next_ % variants == 0 &&
                batch.back().host_end_ns > limit_ns) {
                break;
            }
        }
    }

    std::size_t taken() const { return next_; }

    std::vector<Sample> take_samples() {
        samples_.resize(next_);
        return std::move(samples_);
    }

private:
    cl_command_queue queue_of(const Sample& sample) const {
        return queues_of_variant_[sample.variant][sample.queue];
    }

    void run_batch(std::span<Sample> batch) {
        enqueue_batch(batch);
        if (watcher_) {
            check(watcher_->finish(queue_of(batch.front()), std::span(events_).first(batch.size())),
                  "clFinish");
        }
        // A cl::Event is exactly its handle, as opencl.hpp itself relies on.
        const cl_int status = clWaitForEvents(static_cast<cl_uint>(batch.size()), &events_.front()());
        const std::int64_t end_ns = host_now_ns();
        check(status, "clWaitForEvents");

        for (std::size_t at = 0; at < batch.size(); ++at) {
            Sample& sample = batch[at];
            sample.batch = batches_;
            sample.host_end_ns = end_ns;
            if (timing_.variants[sample.variant].profiling) {
                sample.stamps = read_stamps(events_[at]());
            }
            events_[at] = cl::Event();
        }
        command_.settle();
        telemetry_.note_if_due(context_.trial(), end_ns);
        context_.progress();
        ++batches_;
    }

    void enqueue_batch(std::span<Sample> batch) {
        std::optional<Gate> gate;
        if (timing_.mode == Mode::gated) {
            gate.emplace(context_.session().context());
        }
        for (std::size_t at = 0; at < batch.size(); ++at, ++next_) {
            Sample& sample = batch[at];
            const Variant& variant = timing_.variants[sample.variant];
            const bool gated = gate && at == 0;
            const Launch launch{queue_of(sample), gated ? 1U : 0U, gated ? gate->event() : nullptr,
                                &events_[at]()};
            command_.prepare(next_, variant.size);
            std::this_thread::sleep_for(std::chrono::nanoseconds(variant.idle_ns));

            sample.host_begin_ns = host_now_ns();
            const cl_int status = command_.enqueue(launch);
            sample.host_enqueued_ns = host_now_ns();

            check(status, "an enqueue function");
            // Waiting flushes the queues too, but one at a time.
            const bool last_on_its_queue = timing_.queues() > 1 && at + timing_.queues() >= batch.size();
            if (timing_.mode == Mode::flushed || last_on_its_queue) {
                check(clFlush(launch.queue), "clFlush");
            }
        }
    }

    TrialContext& context_;
    Command& command_;
    TelemetryLog& telemetry_;
    const Timing& timing_;
    std::vector<Sample> samples_;
    std::vector<cl::Event> events_;
    std::vector<std::vector<cl_command_queue>> queues_of_variant_;
    std::optional<FinishWatcher> watcher_;
    std::size_t next_ = 0;
    int batches_ = 0;
};

void wait_for_context_age(TrialContext& context) {
    while (context.session().age_ns() < context.job().timing.context_age_ns) {
        std::this_thread::sleep_for(poll_period);
        context.progress();
    }
}

}  // namespace

void time_command(TrialContext& context, Command& command, Instrument& instrument, TelemetryLog& telemetry) {
    const Timing& timing = context.job().timing;
    Trial& trial = context.trial();
    TimingLoop loop(context, command, telemetry);
    wait_for_context_age(context);
    // At most one reading after each batch, and one at the end.
    telemetry.begin(context.device(), trial, timing.most_samples() + 1);
    trial.context_age_ns = context.session().age_ns();
    const std::optional<std::uint64_t> timer_before = context.session().device_timer();

    loop.run_blocks(timing.warmup_blocks, timing.warmup_blocks, 0);
    const std::size_t warmup_samples = loop.taken();
    instrument.start();
    loop.run_blocks(timing.min_blocks, timing.blocks, timing.budget_ns);
    instrument.stop(trial);
    telemetry.note(trial);

    if (const std::optional<std::uint64_t> timer_after = context.session().device_timer();
        timer_before && timer_after) {
        trial.device_timer = {*timer_before, *timer_after};
    }
    trial.warmup_samples = warmup_samples;
    trial.samples = loop.take_samples();
}

}  // namespace tickproof
