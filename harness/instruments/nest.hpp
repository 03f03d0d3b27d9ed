#pragma once

#include <memory>
#include <ranges>
#include <utility>
#include <vector>

#include "instruments/instrument.hpp"

namespace tickproof {

// Several instruments as one. The last added is innermost: it starts last and stops first.
class Nest final : public Instrument {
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

}  // namespace tickproof
