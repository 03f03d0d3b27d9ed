#pragma once

#include <memory>
#include <ranges>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "model/count.hpp"
#include "model/trial.hpp"

namespace tickproof {

// Something that is read before and after a trial's counted work.
class Instrument {
public:
    virtual ~Instrument() = default;

    virtual void start() = 0;

    // May come just before stop(), to take the closing readings without allocating, so that one
    // instrument's bookkeeping is not counted by the next.
    virtual void freeze() {}

    // Adds the readings since start() to the trial. What cannot be read is added with its reason.
    virtual void stop(Trial& trial) = 0;
};

// Several instruments as one. The last added is innermost: it starts last and stops first.
class InstrumentStack final : public Instrument {
public:
    void add(std::shared_ptr<Instrument> instrument) { instruments_.push_back(std::move(instrument)); }

    void start() override {
        frozen_ = false;
        for (const auto& instrument : instruments_) {
            instrument->start();
        }
    }

    void freeze() override {
        for (const auto& instrument : std::views::reverse(instruments_)) {
            instrument->freeze();
        }
        frozen_ = true;
    }

    void stop(Trial& trial) override {
        if (!frozen_) {
            freeze();
        }
        for (const auto& instrument : instruments_) {
            instrument->stop(trial);
        }
    }

private:
    std::vector<std::shared_ptr<Instrument>> instruments_;
    bool frozen_ = false;
};

// Why this machine cannot count an event. The reason and the remedy are sentences.
class Refusal : public std::runtime_error {
public:
    Refusal(Obstacle obstacle, const std::string& reason, std::string remedy)
        : std::runtime_error(reason), obstacle_(obstacle), remedy_(std::move(remedy)) {}

    Count applied_to(Count count) const {
        count.raw.reset();
        count.obstacle = obstacle_;
        count.reason = what();
        count.remedy = remedy_;
        return count;
    }

private:
    Obstacle obstacle_;
    std::string remedy_;
};

// No machine has an event of this name. The message is a clause.
class UnknownEvent : public std::runtime_error {
public:
    explicit UnknownEvent(const std::string& cause = "no event has that name") : std::runtime_error(cause) {}
};

}  // namespace tickproof
