#include "lab/fleet/host_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <set>

#include "model/error.hpp"

namespace tickproof {
namespace {

constexpr std::size_t most_hosts = 10'000;
constexpr std::size_t longest_host_name = 200;  // with a suffix it is a file's name

[[noreturn]] void refuse_hosts(std::string_view piece, std::string_view cause) {
    throw Error(fmt::format("read the list of nodes at \"{:.60}\"", piece), std::string(cause),
                "Spell it as Slurm does: node[1-3],gpu07.");
}

void limit_hosts(std::string_view piece, std::size_t count) {
    if (count > most_hosts) {
        refuse_hosts(piece, fmt::format("it names more than {} nodes", most_hosts));
    }
}

// At the commas that are outside brackets.
std::vector<std::string_view> split_hosts(std::string_view list) {
    std::vector<std::string_view> pieces;
    std::size_t begin = 0;
    bool inside = false;
    for (std::size_t index = 0; index <= list.size(); ++index) {
        if (index == list.size() || (list[index] == ',' && !inside)) {
            pieces.push_back(list.substr(begin, index - begin));
            begin = index + 1;
        } else {
            inside = list[index] == '[' || (inside && list[index] != ']');
        }
    }
    return pieces;
}

std::size_t host_number(std::string_view digits, std::string_view range) {
    std::uint32_t number = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number);
    if (failure != std::errc() || end != digits.end() || digits.size() > longest_host_name) {
        refuse_hosts(range, "brackets hold numbers and ranges of numbers");
    }
    return number;
}

// "08-10,3" gives 08, 09, 10 and 3.
std::vector<std::string> numbers_in_brackets(std::string_view ranges) {
    std::vector<std::string> numbers;
    for (const std::string_view range : split_hosts(ranges)) {
        const std::string_view low = range.substr(0, range.find('-'));
        const std::size_t first = host_number(low, range);
        const std::size_t last = low == range ? first : host_number(range.substr(low.size() + 1), range);
        if (last < first) {
            refuse_hosts(range, "the range runs backwards");
        }
        limit_hosts(range, numbers.size() + last - first + 1);
        for (std::size_t number = first; number <= last; ++number) {
            numbers.push_back(fmt::format("{:0{}}", number, low.size()));
        }
    }
    return numbers;
}

// Takes the plain text or the brackets from the front of a pattern, and returns what may stand there.
std::vector<std::string> take_host_part(std::string_view& rest) {
    if (rest.front() == '[') {
        const std::size_t close = rest.find(']');
        if (close == std::string_view::npos) {
            refuse_hosts(rest, "a bracket is not closed");
        }
        const std::string_view ranges = rest.substr(1, close - 1);
        rest.remove_prefix(close + 1);
        return numbers_in_brackets(ranges);
    }
    const std::string text(rest.substr(0, rest.find('[')));
    if (!std::ranges::all_of(text, [](unsigned char letter) {
            return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
        })) {
        refuse_hosts(text, "a name has only letters, digits, dots, hyphens and underscores");
    }
    rest.remove_prefix(text.size());
    return {text};
}

std::vector<std::string> expand_host_pattern(std::string_view pattern) {
    if (pattern.empty()) {
        refuse_hosts(pattern, "a name is empty");
    }
    std::vector<std::string> names{""};
    for (std::string_view rest = pattern; !rest.empty();) {
        const std::vector<std::string> parts = take_host_part(rest);
        limit_hosts(pattern, names.size() * parts.size());
        std::vector<std::string> longer;
        for (const std::string& name : names) {
            for (const std::string& part : parts) {
                if (longer.emplace_back(name + part).size() > longest_host_name) {
                    refuse_hosts(pattern, fmt::format("a name is longer than {} letters", longest_host_name));
                }
            }
        }
        names = std::move(longer);
    }
    return names;
}

}  // namespace

std::vector<std::string> expand_host_lists(const std::vector<std::string>& lists) {
    std::vector<std::string> names;
    for (const std::string& list : lists) {
        for (const std::string_view pattern : split_hosts(list)) {
            std::ranges::move(expand_host_pattern(pattern), std::back_inserter(names));
            limit_hosts(list, names.size());
        }
    }
    std::set<std::string> seen;
    std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
    return names;
}

}  // namespace tickproof
