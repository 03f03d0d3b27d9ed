#include "device/faults/spec.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <string>

#include "model/error.hpp"
#include "model/names.hpp"

namespace tickproof::faults {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::size_t longest_text = 1024;
// Eleven days, and a thousandfold: sums and products of these stay far inside 64 bits.
constexpr std::int64_t largest_integer = 1'000'000'000'000'000;
constexpr double largest_factor = 1000;

struct Grammar {
    bool chooses_commands = true;  // it takes command=, every= and after=
    std::string_view defaults;     // also the list of its own keys
    std::string_view hows;
};

Grammar grammar_of(Kind kind) {
    switch (kind) {
        case Kind::order:
            return {.defaults = "by=337000"};
        case Kind::reversed:
            return {.defaults = "command=marker"};
        case Kind::missing:
            return {.defaults = "how=zero", .hows = "zero,unwritten,refused"};
        case Kind::impossible:
            return {.defaults = "command=kernel,by=100"};
        case Kind::stale:
            return {.defaults = "every=16"};
        case Kind::neighbour:
            return {.defaults = "command=kernel,by=500"};
        case Kind::scale:
            return {.chooses_commands = false, .defaults = "factor=1.02,how=clock", .hows = "clock,duration"};
        case Kind::timebase:
            return {.chooses_commands = false, .defaults = "by=3600000000000"};
        case Kind::jump:
            return {.defaults = "every=200,by=3000000000"};
        case Kind::wrap:
            return {.chooses_commands = false, .defaults = "bits=28"};
        case Kind::coarse:
            return {.chooses_commands = false, .defaults = "tick=1000,age=0,how=all", .hows = "all,queued"};
        case Kind::stall:
            return {.defaults = "command=kernel,every=64,by=5000000"};
        case Kind::warmup:
            return {.chooses_commands = false, .defaults = "factor=4,launches=40"};
        case Kind::slowdown:
            return {.chooses_commands = false, .defaults = "factor=2,launches=200"};
        case Kind::modes:
            return {.defaults = "command=kernel,factor=2,share=0.3"};
        case Kind::wrong_answer:
            return {.defaults = "how=corrupt", .hows = "corrupt,byte,skip"};
        case Kind::delay:
            return {.defaults = "command=kernel,by=2000,where=enqueue,queue=all"};
        case Kind::build:
            return {.chooses_commands = false, .defaults = "factor=2"};
        case Kind::work:
            return {.chooses_commands = false, .defaults = "factor=1.05,count=steps"};
        default:
            return {};
    }
}

Words split(std::string_view text, char separator) {
    Words words;
    while (!text.empty()) {
        const std::size_t length = std::min(text.find(separator), text.size());
        words.push_back(text.substr(0, length));
        text.remove_prefix(std::min(length + 1, text.size()));
    }
    return words;
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
    const std::size_t length = std::min(text.find(separator), text.size());
    return {text.substr(0, length), text.substr(std::min(length + 1, text.size()))};
}

[[noreturn]] void refuse(const std::string& cause) {
    throw Error("use TICKPROOF_FAULT", cause);
}

template <typename Range>
void require_one_of(std::string_view what, std::string_view word, const Range& allowed) {
    if (std::ranges::find(allowed, word) != allowed.end()) {
        return;
    }
    std::string choices;
    for (const std::string_view choice : allowed) {
        choices.append(choices.empty() ? "" : ", ").append(choice);
    }
    refuse("unknown " + std::string(what) + " '" + std::string(word) + "'; choose from " + choices);
}

template <typename Number>
Number number(std::string_view setting, Number least, Number most) {
    const std::string_view text = cut(setting, '=').second;
    Number value{};
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), value);
    if (failure != std::errc{} || end != text.end() || !(value >= least && value <= most)) {
        std::ostringstream cause;
        cause << "'" << setting << "' needs a " << (std::is_integral_v<Number> ? "whole " : "")
              << "number from " << least << " to " << most;
        refuse(cause.str());
    }
    return value;
}

void apply(std::string_view setting, FaultSpec& spec) {
    const auto [key, value] = cut(setting, '=');
    const auto integer = [&](std::int64_t least) { return number(setting, least, largest_integer); };
    if (key == "command") {
        require_one_of("command", value, spellings(CommandType{}));
        spec.command = named<CommandType>(value);
    } else if (key == "how") {
        require_one_of("variant", value, split(grammar_of(spec.kind).hows, ','));
        spec.how = named<How>(value).value_or(spec.how);
    } else if (key == "where") {
        require_one_of("place", value, spellings(Where{}));
        spec.where = named<Where>(value).value_or(spec.where);
    } else if (key == "queue") {
        require_one_of("kind of queue", value, spellings(Queues{}));
        spec.queue = named<Queues>(value).value_or(spec.queue);
    } else if (key == "count") {
        spec.count = value;
    } else if (key == "every") {
        spec.every = integer(1);
    } else if (key == "after") {
        spec.after = integer(0);
    } else if (key == "by") {
        spec.by_ns = integer(spec.kind == Kind::jump || spec.kind == Kind::timebase ? -largest_integer : 0);
    } else if (key == "tick") {
        spec.tick_ns = integer(1);
    } else if (key == "age") {
        spec.age_ns = integer(0);
    } else if (key == "launches") {
        spec.launches = integer(1);
    } else if (key == "bits") {
        spec.bits = number<std::int64_t>(setting, 1, 63);
    } else if (key == "share") {
        spec.share = number(setting, 0.0, 1.0);
    } else if (key == "factor") {
        // A clock can run slow, but the layer cannot make a kernel really faster.
        spec.factor = number(setting, spec.kind == Kind::scale ? 1 / largest_factor : 1.0, largest_factor);
    }
}

FaultSpec parse_fault(std::string_view text) {
    const auto [name, settings] = cut(text, ':');
    require_one_of("fault", name, spellings(Kind{}));
    FaultSpec spec{.kind = named<Kind>(name).value_or(Kind{})};
    const Grammar grammar = grammar_of(spec.kind);
    Words keys = grammar.chooses_commands ? Words{"command", "every", "after"} : Words{};
    for (const std::string_view setting : split(grammar.defaults, ',')) {
        apply(setting, spec);
        if (const auto key = cut(setting, '=').first; std::ranges::find(keys, key) == keys.end()) {
            keys.push_back(key);
        }
    }
    for (const std::string_view setting : split(settings, ',')) {
        require_one_of(std::string(name) + " key", cut(setting, '=').first, keys);
        apply(setting, spec);
    }
    return spec;
}

}  // namespace

std::vector<FaultSpec> parse_faults(std::string_view text) {
    if (text.size() > longest_text) {
        refuse("it is longer than " + std::to_string(longest_text) + " characters");
    }
    std::vector<FaultSpec> faults;
    for (const std::string_view part : split(text, ';')) {
        faults.push_back(parse_fault(part));
    }
    return faults;
}

}  // namespace tickproof::faults
