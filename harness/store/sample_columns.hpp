#pragma once

#include "model/trial.hpp"
#include "store/json.hpp"

namespace tickproof::json {

// Samples are stored by column, each entry as its difference from the entry before, modulo 2^64.
// That is exact, and a third of the size.
template <>
struct Codec<std::vector<Sample>> {
    static Json::Value encode(const std::vector<Sample>& samples);
    static std::vector<Sample> decode(const Json::Value& columns);
};

}  // namespace tickproof::json
