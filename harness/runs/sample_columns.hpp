#pragma once

#include "model/trial.hpp"
#include "runs/json.hpp"

namespace tickproof::json {

// Samples are stored by column, each entry as its difference from the entry before, modulo 2^64.
// That is exact, and a third of the size.
template <>
struct Codec<std::vector<Sample>> {
    static Json::Value encode(const std::vector<Sample>& samples);
    static std::vector<Sample> decode(const Json::Value& columns);
};

// Takes the samples out of a trial's line and leaves blanks, if they stand there exactly as we write them.
// jsoncpp keeps an array as a tree, so that its reading them would be most of the cost of judging.
std::optional<std::vector<Sample>> lift_samples(std::string& line);

}  // namespace tickproof::json
