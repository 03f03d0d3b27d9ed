#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "model/count.hpp"

namespace tickproof {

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
