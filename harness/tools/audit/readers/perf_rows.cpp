#include "tools/audit/readers/perf_rows.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "runs/json.hpp"
#include "system/files.hpp"
#include "system/written_number.hpp"

namespace tickproof {
namespace {

using PerfFields = std::span<const std::string_view>;

constexpr std::string_view perf_digits = "0123456789";
constexpr std::size_t perf_time_decimals = 9;
constexpr std::size_t fields_with_a_metric = 7;

bool is_perf_integer(std::string_view text) {
    return !text.empty() && text.find_first_not_of(perf_digits) == std::string_view::npos;
}

bool has_perf_letter(std::string_view text) {
    return std::ranges::any_of(text, [](unsigned char byte) { return std::isalpha(byte) != 0; });
}

// perf never writes a count or a share with three decimals, so three digits after a mark are a group.
std::optional<double> perf_number(std::string_view text) {
    const std::size_t last = text.find_last_of(".,");
    const bool comma = last != std::string_view::npos && (text[last] == ',') != (text.size() - last == 4);
    const auto number = parse_number(text, comma ? DecimalMark::comma : DecimalMark::point);
    return number && std::isfinite(static_cast<double>(*number)) ? std::optional<double>(*number)
                                                                 : std::nullopt;
}

std::optional<double> perf_share(std::string_view percent) {
    const std::optional<double> number = perf_number(without_blanks(percent));
    return number ? std::optional(*number / 100) : std::nullopt;
}

// The blank in "<not counted>" must not split it.
std::string with_whole_absences(std::string_view line) {
    return boost::replace_all_copy(std::string(line), "<not ", "<not_");
}

bool set_perf_value(ImportedCount& count, std::string_view text) {
    if (text == "<not_counted>" || text == "<not_supported>") {
        count.absence = text == "<not_counted>" ? "not counted" : "not supported";
        return true;
    }
    count.value = perf_number(text);
    return count.value.has_value();
}

std::vector<std::string_view> split_perf_line(std::string_view line, std::string_view separator) {
    std::vector<std::string_view> fields;
    for (std::size_t from = 0; from <= line.size();) {
        const std::size_t to = std::min(line.find(separator, from), line.size());
        fields.push_back(without_blanks(line.substr(from, to - from)));
        from = to + separator.size();
    }
    return fields;
}

// Takes the time, the place and its number of CPUs, and returns the fields from the value on.
PerfFields take_perf_prefix(ImportedCount& count, PerfFields fields) {
    if (!fields.empty() && starts_with_perf_time(fields[0])) {
        count.time_s = parse_number(fields[0], DecimalMark::point);
        fields = fields.subspan(1);
    } else if (!fields.empty() && fields[0] == "summary") {
        fields = fields.subspan(1);
    }
    if (fields.size() < 2 || !has_perf_letter(fields[0]) || fields[0].starts_with('<')) {
        return fields;
    }
    const std::string_view place = fields[0];
    count.place = place;
    const bool of_several_cpus = (place[0] == 'S' || place[0] == 'N') &&
                                 is_perf_integer(place.substr(1, 1)) && is_perf_integer(fields[1]);
    return fields.subspan(of_several_cpus ? 2 : 1);
}

// With -x, in a locale of decimal commas, one number is two fields.
std::string take_perf_decimal(PerfFields& fields, std::string_view separator) {
    if (fields.empty()) {
        return {};
    }
    const bool split = separator == "," && fields.size() > 1 && is_perf_integer(fields[0]) &&
                       is_perf_integer(fields[1].substr(0, fields[1].find('%')));
    std::string number = split ? fmt::format("{},{}", fields[0], fields[1]) : std::string(fields[0]);
    fields = fields.subspan(split ? 2 : 1);
    return number;
}

std::vector<std::string_view> perf_words(std::string_view text) {
    std::vector<std::string_view> words = split_perf_line(text, " ");
    std::erase(words, "");
    return words;
}

// Two words after a count are a unit and an event, or an event and a cgroup. An event without a unit stands
// two blanks or more from its count, unless somebody has squeezed them.
bool is_perf_unit(std::string_view word, std::string_view value) {
    constexpr std::array<std::string_view, 4> units{"msec", "ns", "Joules", "MiB"};
    constexpr std::array<std::string_view, 6> events{"cycles", "instructions", "branches",
                                                     "faults", "cs",           "migrations"};
    return std::ranges::count(units, word) > 0 ||
           (word.data() == value.data() + value.size() + 1 && std::ranges::count(events, word) == 0 &&
            word.find_first_of("-_/:.") == std::string_view::npos);
}

// An event's own commas lie between its slashes, and a field after those is the cgroup.
void name_perf_event(ImportedCount& count, PerfFields fields, std::string_view separator) {
    const bool may_be_in_a_name = separator.size() == 1 && separator.find_first_of(":-_/= ") == 0;
    count.event = fields.front();
    for (fields = fields.subspan(1);
         !fields.empty() && (may_be_in_a_name || std::ranges::count(count.event, '/') % 2 == 1);
         fields = fields.subspan(1)) {
        count.event += fmt::format("{}{}", separator, fields.front());
    }
    count.cgroup = fmt::format("{}", fmt::join(fields, separator));
}

// A row of someone's own table can look like a count too, but is shorter or seldom ends in "100.00".
bool is_surely_perf_row(std::string_view line, std::string_view separator) {
    const std::optional<ImportedCount> count = perf_separated_row(line, separator);
    return count &&
           (count->running_share.value_or(1) == 1 ||
            (count->running_share < 1 && split_perf_line(line, separator).size() >= fields_with_a_metric));
}

}  // namespace

// perf says "100.00" of a counter that never ran.
void set_perf_running(ImportedCount& count, std::optional<double> share) {
    count.running_share = count.value ? share : std::nullopt;
    count.error_share = count.value ? count.error_share : std::nullopt;
}

// perf writes an interval's end with a point and nine decimals, in every locale.
bool starts_with_perf_time(std::string_view line) {
    const std::size_t point = line.find_first_not_of(perf_digits);
    return point != 0 && point != std::string_view::npos && line[point] == '.' &&
           std::min(line.find_first_not_of(perf_digits, point + 1), line.size()) ==
               point + 1 + perf_time_decimals;
}

bool is_row_of_own_table(std::string_view line, std::string_view header, std::string_view separator) {
    const std::vector<std::string_view> names = split_perf_line(header, separator);
    return names.size() < fields_with_a_metric && names.size() == split_perf_line(line, separator).size() &&
           std::ranges::all_of(names, has_perf_letter);
}

bool resembles_perf_row(std::string_view line, std::string_view separator) {
    const auto holds = [&](std::string_view field) {
        return line.find(fmt::format("{0}{1}{0}", separator, field)) != std::string_view::npos;
    };
    // An event that is a plain count has an empty unit.
    return (holds("100.00") || holds("100,00") || holds("") || holds("msec") ||
            starts_with_perf_time(line)) &&
           split_perf_line(line, separator).size() >= fields_with_a_metric;
}

PerfBrackets perf_brackets(std::string_view text) {
    PerfBrackets found;
    for (const std::string_view bracket :
         split_perf_line(text.substr(std::min(text.find('('), text.size())), "(")) {
        const std::size_t percent = bracket.find('%');
        if (percent != std::string_view::npos && bracket.starts_with("+-")) {
            found.error_share = perf_share(bracket.substr(2, percent - 2));
        } else if (is_perf_integer(bracket.substr(0, 1))) {
            found.running_share =
                percent == std::string_view::npos ? std::nullopt : perf_share(bracket.substr(0, percent));
            found.broken = !found.running_share;
        }
    }
    return found;
}

std::optional<ImportedCount> perf_text_row(std::string_view line) {
    const std::string whole = with_whole_absences(line);
    const std::string_view text = whole;
    const std::vector<std::string_view> words =
        perf_words(text.substr(0, std::min(text.find(" #"), text.find(" ("))));
    ImportedCount count;
    const PerfFields fields = take_perf_prefix(count, words);
    if (fields.size() < 2 || !set_perf_value(count, fields[0]) || !has_perf_letter(fields[1])) {
        return std::nullopt;
    }
    // An unmerged event is followed by its PMU in brackets.
    std::vector<std::string> names{std::string(fields[1])};
    for (const std::string_view word : fields.subspan(2)) {
        if (word.starts_with('[')) {
            names.back() += fmt::format(" {}", word);
        } else {
            names.emplace_back(word);
        }
    }
    const bool has_unit = names.size() > 2 || (names.size() == 2 && is_perf_unit(fields[1], fields[0]));
    count.unit = has_unit ? names.front() : "";
    const auto event = names.begin() + (has_unit ? 1 : 0);
    count.event = *event;
    count.cgroup = fmt::format("{}", fmt::join(event + 1, names.end(), " "));
    const PerfBrackets brackets = perf_brackets(text);
    count.error_share = brackets.error_share;
    set_perf_running(count, brackets.running_share.value_or(1));
    return brackets.broken ? std::nullopt : std::optional(count);
}

MetricLine metric_line_in(std::string_view line) {
    const std::size_t mark = line.find('#');
    if (mark == std::string_view::npos) {
        return MetricLine::no;
    }
    std::vector<std::string_view> words = perf_words(line.substr(0, mark));
    const bool of_pmu = !words.empty() && words.back().starts_with('(') && words.back().ends_with(')');
    words.resize(words.size() - (of_pmu ? 1 : 0));
    const auto is_group = [](std::string_view word) {
        return std::isupper(static_cast<unsigned char>(word.front())) != 0 && !word.starts_with("CPU") &&
               std::ranges::any_of(word, [](unsigned char letter) { return std::islower(letter) != 0; });
    };
    const bool named = !words.empty() && is_group(words.back());
    words.resize(words.size() - (named ? 1 : 0));
    // All that is left is an interval's end and a place.
    words.emplace_back("0");
    ImportedCount unused;
    const std::size_t left = take_perf_prefix(unused, words).size();
    const bool known_place =
        unused.place.find_first_of(perf_digits) != std::string::npos || unused.place.empty();
    if (left > 1 || !known_place) {
        return MetricLine::no;
    }
    return named || of_pmu ? MetricLine::of_group : MetricLine::further;
}

std::optional<ImportedCount> perf_separated_row(std::string_view line, std::string_view separator) {
    const std::string whole = with_whole_absences(line);
    const std::vector<std::string_view> all = split_perf_line(whole, separator);
    ImportedCount count;
    PerfFields fields = take_perf_prefix(count, all);
    if (!set_perf_value(count, take_perf_decimal(fields, separator)) || fields.size() < 4 ||
        !(fields[0].empty() || has_perf_letter(fields[0])) || !has_perf_letter(fields[1])) {
        return std::nullopt;
    }
    count.unit = fields[0];
    // Nothing is quoted, so the event's name runs up to the next number.
    const auto name_end = std::find_if(fields.begin() + 2, fields.end(), [](std::string_view field) {
        return is_perf_integer(field) || field.ends_with('%');
    });
    name_perf_event(count, PerfFields(fields.begin() + 1, name_end), separator);
    fields = PerfFields(name_end, fields.end());
    if (fields.size() > 2 && (fields[0].ends_with('%') || fields[1].ends_with('%'))) {
        const std::string error = take_perf_decimal(fields, separator);
        count.error_share = perf_share(error.substr(0, error.find('%')));
    }
    if (fields.empty() || !is_perf_integer(fields[0])) {
        return std::nullopt;
    }
    fields = fields.subspan(1);
    const std::string percent = take_perf_decimal(fields, separator);
    const std::optional<double> running = perf_share(percent);
    if (!running || percent.size() < 4 || percent.find_first_of(".,") != percent.size() - 3) {
        return std::nullopt;
    }
    set_perf_running(count, running);
    return count;
}

std::optional<std::string> perf_separator(std::string_view line) {
    // It stands between two digits at least once: after the running time.
    constexpr std::size_t longest = 4;
    std::vector<std::string_view> tried{"."};
    for (std::size_t from = line.find_first_not_of(perf_digits, line.find_first_of(perf_digits));
         from != std::string_view::npos && tried.size() < 2 * longest;) {
        const std::size_t to = line.find_first_of(perf_digits, from);
        const std::string_view between = line.substr(from, to - from);
        if (between.size() <= longest && !has_perf_letter(between) &&
            std::ranges::count(tried, between) == 0) {
            if (is_surely_perf_row(line, between)) {
                return std::string(between);
            }
            tried.push_back(between);
        }
        from = line.find_first_not_of(perf_digits, to);
    }
    return std::nullopt;
}

std::optional<ImportedCount> perf_json_row(std::string_view line) {
    // In a locale of decimal commas, perf's JSON has them too. A comma between members is followed by a key.
    std::string text = with_whole_absences(line);
    bool quoted = false;
    for (std::size_t at = 0; at + 1 < text.size(); ++at) {
        quoted = quoted != (text[at] == '"');
        if (!quoted && text[at] == ',' && perf_digits.find(text[at + 1]) != std::string_view::npos) {
            text[at] = '.';
        }
    }
    json::Value row;
    try {
        // The metric is not used, and can be a bare nan.
        const std::size_t metric = text.find(", \"metric-value\"");
        row = json::parse(metric == std::string::npos || metric < text.find("\"pcnt-running\"")
                              ? text
                              : text.substr(0, metric) + "}");
    } catch (const json::Malformed&) {
        return std::nullopt;
    }
    const auto word = [&](const char* key) { return json::as_text(json::member(row, key)); };
    const auto number = [&](const char* key, double scale) {
        const json::Value& value = json::member(row, key);
        return value.IsNumber() ? std::optional(value.GetDouble() / scale) : std::nullopt;
    };
    ImportedCount count{.event = word("event"),
                        .unit = word("unit"),
                        .time_s = number("interval", 1),
                        .error_share = number("variance", 100)};
    for (const char* key : {"core", "cache", "cluster", "die", "socket", "node", "thread"}) {
        count.place += word(key);
    }
    count.place += word("cpu").empty() ? "" : "CPU" + word("cpu");
    count.cgroup = word("cgroup");
    count.value = number("counter-value", 1);
    if (count.event.empty() || !(count.value || set_perf_value(count, word("counter-value"))) ||
        !number("pcnt-running", 100)) {
        return std::nullopt;
    }
    set_perf_running(count, number("pcnt-running", 100));
    return count;
}

}  // namespace tickproof
