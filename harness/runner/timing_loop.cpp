#include "runner/timing_loop.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <numeric>
#include <thread>

#include "model/error.hpp"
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

// Each command that completes while a queue finishes is progress, so a long queue that is merely slow is no
// hang.
class FinishWatcher {
public:
    FinishWatcher(TrialContext& context, const EventSlots& events)
        : events_(events),
          thread_([this, &context](const std::stop_token& stop) { report_progress(context, stop); }) {}

    void finish(Queue& queue, std::size_t commands) {
        watch(commands);
        queue.finish();
        watch(0);
    }

private:
    void watch(std::size_t commands) {
        const std::scoped_lock lock(guard_);
        complete_ = 0;
        commands_ = commands;
    }

    void report_progress(TrialContext& context, const std::stop_token& stop) {
        while (!stop.stop_requested()) {
            std::this_thread::sleep_for(poll_period);
            const std::scoped_lock lock(guard_);
            for (; complete_ < commands_ && events_.is_complete(complete_); ++complete_) {
                context.progress();
            }
        }
    }

    const EventSlots& events_;
    std::mutex guard_;
    std::size_t complete_ = 0;
    std::size_t commands_ = 0;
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
          depth_(timing_.mode == Mode::serial ? 1 : timing_.depth),
          events_(context.driver().reserve_events(depth_)) {
        for (const Variant& variant : timing_.variants) {
            if (!variant.profiling && !context.device().capabilities.untimed_queue) {
                throw Unsupported("the driver times every command");
            }
            std::vector<Queue*>& queues = queues_of_variant_.emplace_back();
            for (int index = 0; index < timing_.queues(); ++index) {
                queues.push_back(
                    &context.driver().queue(variant.profiling ? timing_.method : TimingMethod::none, index));
            }
        }
        if (timing_.finish_queue) {
            watcher_.emplace(context, *events_);
        }
    }

    // Runs on to the end of this many blocks, or less far when the budget is spent.
    void run_blocks(int least, int most, std::int64_t budget_ns) {
        const std::size_t variants = timing_.variants.size();
        const std::size_t first = next_;
        const std::size_t end = next_ + most * variants;
        const std::int64_t begin_ns = host_now_ns();
        while (next_ < end) {
            const std::span<Sample> batch = std::span(samples_).subspan(next_, std::min(depth_, end - next_));
            run_batch(batch);
            const std::int64_t spent_ns = batch.back().host_end_ns - begin_ns;
            const std::size_t enough = timing_.patience_ns > 0 && spent_ns > timing_.patience_ns ? 3 : least;
            if (budget_ns > 0 && next_ - first >= enough * variants && next_ % variants == 0 &&
                spent_ns > budget_ns) {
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
    Queue& queue_of(const Sample& sample) const { return *queues_of_variant_[sample.variant][sample.queue]; }

    void run_batch(std::span<Sample> batch) {
        enqueue_batch(batch);
        if (watcher_) {
            watcher_->finish(queue_of(batch.front()), batch.size());
        }
        events_->wait(batch.size());
        const std::int64_t end_ns = host_now_ns();

        for (std::size_t at = 0; at < batch.size(); ++at) {
            Sample& sample = batch[at];
            sample.batch = batches_;
            sample.host_end_ns = end_ns;
            if (timing_.variants[sample.variant].profiling) {
                events_->read_timing(at, sample);
            }
            events_->release(at);
        }
        command_.settle();
        telemetry_.note_if_due(context_.trial(), end_ns);
        context_.progress();
        ++batches_;
    }

    void enqueue_batch(std::span<Sample> batch) {
        std::optional<Hold> gate;
        if (timing_.mode == Mode::gated) {
            gate.emplace(queue_of(batch.front()));
        }
        for (std::size_t at = 0; at < batch.size(); ++at, ++next_) {
            Sample& sample = batch[at];
            const Variant& variant = timing_.variants[sample.variant];
            Queue& queue = queue_of(sample);
            const Operation operation = command_.prepare(
                {next_, static_cast<std::size_t>(sample.variant), variant.size, variant.kind});
            queue.stage(operation, timing_.graph_launches);
            std::this_thread::sleep_for(std::chrono::nanoseconds(variant.idle_ns));

            sample.host_begin_ns = host_now_ns();
            queue.enqueue(operation, events_.get(), at);
            sample.host_enqueued_ns = host_now_ns();

            // Waiting flushes the queues too, but one at a time.
            const bool last_on_its_queue = timing_.queues() > 1 && at + timing_.queues() >= batch.size();
            if (timing_.mode == Mode::flushed || last_on_its_queue) {
                queue.flush();
            }
        }
    }

    TrialContext& context_;
    Command& command_;
    TelemetryLog& telemetry_;
    const Timing& timing_;
    std::vector<Sample> samples_;
    std::size_t depth_;
    std::unique_ptr<EventSlots> events_;
    std::vector<std::vector<Queue*>> queues_of_variant_;
    std::optional<FinishWatcher> watcher_;
    std::size_t next_ = 0;
    int batches_ = 0;
};

void wait_for_context_age(TrialContext& context) {
    while (context.driver().age_ns() < context.job().timing.context_age_ns) {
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
    trial.context_age_ns = context.driver().age_ns();
    const std::optional<std::uint64_t> timer_before = context.driver().device_timer();

    loop.run_blocks(timing.warmup_blocks, timing.warmup_blocks, 0);
    const std::size_t warmup_samples = loop.taken();
    instrument.start();
    loop.run_blocks(timing.min_blocks, timing.blocks, timing.budget_ns);
    instrument.stop(trial);
    telemetry.note(trial);

    if (const std::optional<std::uint64_t> timer_after = context.driver().device_timer();
        timer_before && timer_after) {
        trial.device_timer = {*timer_before, *timer_after};
    }
    trial.warmup_samples = warmup_samples;
    trial.samples = loop.take_samples();
}

}  // namespace tickproof
