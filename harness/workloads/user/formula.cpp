#include "workloads/user/formula.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <stdexcept>

namespace tickproof::user {
namespace {

class Formula {
public:
    Formula(std::string_view text, std::int64_t size) : rest_(text), size_(size) {}

    std::int64_t whole() {
        const std::int64_t value = sum();
        if (!rest_.empty()) {
            stumble();
        }
        return value;
    }

private:
    bool take(std::string_view token) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size()));
        const bool found = rest_.starts_with(token);
        rest_.remove_prefix(found ? token.size() : 0);
        return found;
    }

    [[noreturn]] void stumble() const {
        throw std::invalid_argument(rest_.empty() ? "ends too soon"
                                                  : fmt::format("makes no sense from \"{}\" on", rest_));
    }

    static void refuse_overflow(bool overflowed) {
        if (overflowed) {
            throw std::invalid_argument("overflows 64 bits");
        }
    }

    std::int64_t sum() {
        for (std::int64_t value = product();;) {
            if (take("+")) {
                refuse_overflow(__builtin_add_overflow(value, product(), &value));
            } else if (take("-")) {
                refuse_overflow(__builtin_sub_overflow(value, product(), &value));
            } else {
                return value;
            }
        }
    }

    std::int64_t product() {
        for (std::int64_t value = term();;) {
            if (take("*")) {
                refuse_overflow(__builtin_mul_overflow(value, term(), &value));
            } else if (take("/")) {
                const std::int64_t divisor = term();
                if (divisor == 0) {
                    throw std::invalid_argument("divides by zero");
                }
                refuse_overflow(divisor == -1 && value == std::numeric_limits<std::int64_t>::min());
                value /= divisor;
            } else {
                return value;
            }
        }
    }

    std::int64_t term() {
        if (take("size")) {
            return size_;
        }
        if (take("(")) {
            const std::int64_t value = sum();
            if (!take(")")) {
                stumble();
            }
            return value;
        }
        std::int64_t value = 0;
        const auto [end, failure] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
        refuse_overflow(failure == std::errc::result_out_of_range);
        if (failure != std::errc()) {
            stumble();
        }
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        return value;
    }

    std::string_view rest_;
    std::int64_t size_;
};

}  // namespace

std::int64_t evaluate(std::string_view formula, std::int64_t size) {
    // This bounds the recursion too.
    constexpr std::size_t longest_formula = 200;
    if (formula.size() > longest_formula) {
        throw std::invalid_argument(fmt::format("is longer than {} characters", longest_formula));
    }
    return Formula(formula, size).whole();
}

}  // namespace tickproof::user
