#include "verdict/change_words.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "model/quantity.hpp"
#include "model/units.hpp"

namespace tickproof {
namespace {

std::string_view place_words(const Change& change) {
    switch (change.place) {
        case Place::enqueue:
            return "in the enqueue call";
        case Place::queue:
            return "in the queue";
        case Place::execution:
            return "in execution";
        case Place::wake_up:
            return "in the host's wake-up";
        case Place::gpu_clock:
            return "with the GPU's clock";
        case Place::timer:
            return change.aspect == Aspect::timer ? "" : "the timer changed, not the speed";
        default:
            return "";  // the label says it, or nothing does
    }
}

}  // namespace

std::string as_sentence(std::string clause) {
    if (!clause.empty()) {
        clause.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(clause.front())));
    }
    return clause + ".";
}

std::string movement_clause(const Change& change) {
    if (change.aspect == Aspect::finding) {
        return change.label;
    }
    const bool rose = change.new_value > change.old_value;
    const double ratio = change.ratio.value_or(0);
    const std::string amount =
        ratio >= 2 ? fmt::format("{} times", show_number(ratio))
        : ratio > 0
            ? show_percent(std::abs(ratio - 1))
            : show_quantity(std::abs(change.new_value.value() - change.old_value.value()), change.unit);
    const std::string_view where = place_words(change);
    return fmt::format("{} {} {}{}", change.label, rose ? "rose" : "fell", amount,
                       where.empty() ? "" : fmt::format(" ({})", where));
}

std::string describe_movement(const Change& change) {
    const std::string values =
        fmt::format("from {} to {}", show_quantity(change.old_value.value(), change.unit),
                    show_quantity(change.new_value.value(), change.unit));
    if (change.outcome == Outcome::worse || change.outcome == Outcome::better) {
        return as_sentence(fmt::format("{}, {}", movement_clause(change), values));
    }
    const std::string tolerance = change.tolerance ? show_percent(*change.tolerance) : "its tolerance";
    return as_sentence(
        change.outcome == Outcome::same
            ? fmt::format("{} went {}, which is no worse, within {}", change.label, values, tolerance)
            : fmt::format("{} went {}, and noise leaves open whether it is within {}", change.label, values,
                          tolerance));
}

}  // namespace tickproof
