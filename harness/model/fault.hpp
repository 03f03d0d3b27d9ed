#pragma once

#include <array>

#include "model/names.hpp"

namespace tickproof {

enum class Fault { order, missing, wrap, scale, timebase, impossible, miscount, wrong_answer, crash, hang };
constexpr std::array<std::string_view, 10> spellings(Fault /*tag*/) {
    return {"order",      "missing",  "wrap",         "scale", "timebase",
            "impossible", "miscount", "wrong_answer", "crash", "hang"};
}

}  // namespace tickproof
