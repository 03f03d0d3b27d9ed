#include "counters/trial_counters.hpp"

#include <algorithm>

#include "counters/instrument.hpp"

namespace tickproof {
namespace {

class CountedWindows final : public Instrument {
public:
    CountedWindows(InstrumentStack defaults, Events named, std::unique_ptr<Instrument> inner)
        : defaults_(std::move(defaults)), named_(std::move(named)), inner_(std::move(inner)) {}

    void start() override {
        // A trial is counted whole until its workload asks for a window, and a GPU's sampler cannot restart.
        if (std::exchange(running_, true)) {
            Trial abandoned;
            inner_->stop(abandoned);
        }
        defaults_.start();
        inner_->start();
    }

    void freeze() override {
        inner_->freeze();
        defaults_.freeze();
        frozen_ = true;
    }

    void stop(Trial& trial) override {
        if (!frozen_) {
            freeze();
        }
        frozen_ = running_ = false;
        Trial window;
        defaults_.stop(window);
        std::erase_if(window.counts, [this](const Count& count) {
            const bool absent = !count.raw && count.enabled_ns == 0 &&
                                std::ranges::count(default_system_events(), count.event) > 0;
            return absent || std::ranges::count(named_, count.event) > 0;
        });
        inner_->stop(window);
        for (Count& count : window.counts) {
            count.window = windows_;
            trial.counts.push_back(std::move(count));
        }
        ++windows_;
    }

private:
    InstrumentStack defaults_;
    Events named_;
    std::unique_ptr<Instrument> inner_;
    int windows_ = 0;
    bool running_ = false;
    bool frozen_ = false;
};

}  // namespace

TrialCounters::TrialCounters(CounterHost host)
    : host_(std::move(host)), process_(open_counters(default_events(), {}, host_)) {}

std::unique_ptr<Instrument> TrialCounters::open(const Events& named, const std::optional<Device>& device,
                                                bool uses_device) {
    if (!uses_device || named != named_beside_system_) {
        system_.reset();
    }
    InstrumentStack defaults;
    if (uses_device) {
        if (!system_) {
            system_ = open_counters(system_events_beside(named, host_), {}, host_);
            named_beside_system_ = named;
        }
        defaults.add(system_);
    }
    defaults.add(process_);
    return std::make_unique<CountedWindows>(std::move(defaults), named,
                                            open_counters(named, {.device = device}, host_));
}

}  // namespace tickproof
