#include "tools/selftest/layer/extra_work.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

namespace tickproof::layers {
namespace {

// The step and the unrolling are those of kernels/chain.cl, so that a step costs the same. The value never
// becomes zero, so the function gives 0; but no compiler knows that, and the kernel's own count waits for it.
constexpr std::string_view planted_functions = R"(
uint tickproof_extra_1(uint x) { return (x ^ (x >> 15)) * 0x2C1B3C6Du; }
uint tickproof_extra_4(uint x) {
    return tickproof_extra_1(tickproof_extra_1(tickproof_extra_1(tickproof_extra_1(x))));
}
uint tickproof_extra_16(uint x) {
    return tickproof_extra_4(tickproof_extra_4(tickproof_extra_4(tickproof_extra_4(x))));
}
uint tickproof_extra_work(uint count, ulong share) {
    const uint extra = (uint)((count * share + 0x80000) >> 20);
    uint x = count | 1u;
    for (uint turn = 0; turn < extra / 64; ++turn) {
        x = tickproof_extra_16(tickproof_extra_16(tickproof_extra_16(tickproof_extra_16(x))));
    }
    for (uint turn = 0; turn < extra % 64; ++turn) {
        x = tickproof_extra_1(x);
    }
    return x == 0;
}
#line 1
)";
constexpr std::string_view planted_call = "tickproof_extra_work(";
constexpr double whole_share = 1 << 20;  // the fixed point of `share`

using Tokens = std::span<const std::string_view>;

bool is_word_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// Words and single marks, without comments. Each is a view of the source.
std::vector<std::string_view> tokens_of(std::string_view text) {
    std::vector<std::string_view> tokens;
    while (!text.empty()) {
        std::size_t length = 1;
        if (text.starts_with("//")) {
            length = std::min(text.find('\n'), text.size());
        } else if (text.starts_with("/*")) {
            length = std::min(text.find("*/", 2), text.size() - 2) + 2;
        } else if (std::isspace(static_cast<unsigned char>(text.front())) == 0) {
            const auto word = std::ranges::find_if_not(text, is_word_letter) - text.begin();
            length = std::max<std::size_t>(1, static_cast<std::size_t>(word));
            tokens.push_back(text.substr(0, length));
        }
        text.remove_prefix(length);
    }
    return tokens;
}

// The declaration of the parameter, without its name. Empty if there is none, or if it is a pointer.
Tokens declaration_of(Tokens signature, std::string_view count) {
    const auto name = std::ranges::find(signature, count);
    auto first = name;
    while (first != signature.begin() && is_word_letter(first[-1].front())) {
        --first;
    }
    const bool by_value = name != signature.end() && first != signature.begin() && first[-1] != "*";
    return by_value ? Tokens(first, name) : Tokens();
}

// The token that ends the last outermost statement before the count is used, or else the body's brace.
// A kernel that reads its own clock has done so by then, and sees the extra work as its own.
std::string_view last_token_before_use(Tokens body, std::string_view count) {
    std::string_view last = body.front();
    int depth = 0;
    for (std::size_t index = 1; index + 1 < body.size() && depth >= 0; ++index) {
        const std::string_view token = body[index];
        if (token == count || token == "#") {
            break;
        }
        depth += token == "{" || token == "(" ? 1 : 0;
        depth -= token == "}" || token == ")" ? 1 : 0;
        if (depth == 0 && token == ";" && body[index + 1] != "else" && body[index + 1] != "while") {
            last = token;
        }
    }
    return last;
}

}  // namespace

std::string with_extra_work(std::string_view source, std::string_view count, double factor) {
    if (source.find(planted_call) != std::string_view::npos) {
        return std::string(source);
    }
    const std::string statement = " " + std::string(count) + " += " + std::string(planted_call) +
                                  std::string(count) + ", " +
                                  std::to_string(std::llround((factor - 1) * whole_share)) + "UL);";
    const std::vector<std::string_view> tokens = tokens_of(source);
    std::string rewritten;
    const char* copied = source.data();
    auto kernel = tokens.end();
    for (auto token = tokens.begin(); token != tokens.end(); ++token) {
        if (*token == "kernel" || *token == "__kernel") {
            kernel = token;
        } else if (*token == ";") {
            kernel = tokens.end();
        } else if (*token == "{" && kernel != tokens.end()) {
            const Tokens declaration = declaration_of({std::exchange(kernel, tokens.end()), token}, count);
            if (declaration.empty()) {
                continue;
            }
            if (const auto fixed = std::ranges::find(declaration, "const"); fixed != declaration.end()) {
                rewritten.append(std::exchange(copied, fixed->end()), fixed->begin());
            }
            const std::string_view last = last_token_before_use({token, tokens.end()}, count);
            token = std::ranges::find(token, tokens.end(), last.data(), &std::string_view::data);
            rewritten.append(std::exchange(copied, last.end()), last.end()).append(statement);
        }
    }
    return rewritten.empty() ? std::string(source)
                             : std::string(planted_functions) + rewritten.append(copied, source.end());
}

}  // namespace tickproof::layers
