#include "compare/policy_file.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/chrono.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <sstream>

#include "model/units.hpp"
#include "system/files.hpp"
#include "system/toml_file.hpp"

namespace tickproof {
namespace {

// Room for some two hundred waivers.
constexpr std::int64_t policy_limit_bytes = 32 * kibibyte;
constexpr std::size_t most_entries = 500;

std::string trimmed_text(const Field& field) {
    constexpr const char* blanks = " \t\r\n";
    std::string text = field.text();
    text.erase(0, text.find_first_not_of(blanks));
    text.erase(text.find_last_not_of(blanks) + 1);
    if (text.empty()) {
        throw field.place().mistake(fmt::format("`{}` is empty", field.key));
    }
    return text;
}

// With or without quotes, and in quotes perhaps followed by the sign. Anything else is NaN.
double typed_number(const Field& field, const std::string& sign) {
    double number = field.node->value_or(std::nan(""));
    if (!field.node->is_string()) {
        return number;
    }
    const std::string text = trimmed_text(field);
    const std::string_view rest = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
    return rest.empty() || rest == sign || rest == " " + sign ? number : std::nan("");
}

bool is_percentage(double percent) {
    return std::isfinite(percent) && percent > 0;
}

double read_share(const Field& field) {
    return read_percent(field) / 100;
}

double read_amount(const Field& field) {
    const double amount = typed_number(field, "");
    if (!std::isfinite(amount) || amount < 0) {
        throw field.place().mistake(fmt::format("`{}` is not a number from 0 up", field.key),
                                    "Give a plain number in the metric's unit: 2 µs is 2000, in ns.");
    }
    return amount;
}

// Only a date that starts with its year has one reading: 03/04/2027 is March or April.
std::chrono::year_month_day parse_date(const Field& field) {
    constexpr const char* remedy = "Write the year, the month and the day, as in 2027-03-31.";
    constexpr int first_year = 1000;
    constexpr int last_year = 9999;
    constexpr unsigned last_day = 31;
    std::istringstream text(field.node->is_string() ? trimmed_text(field) : "");
    int year = 0;
    unsigned month = 0;
    unsigned day = 0;
    char separator = 0;
    char next_separator = 0;
    text >> year >> separator >> month >> next_separator >> day;
    if (!text || !text.eof() || separator != next_separator || year > last_year) {
        throw field.place().mistake(fmt::format("`{}` is not a date", field.key), remedy);
    }
    if (year < first_year) {
        throw field.place().mistake(
            fmt::format("the date \"{}\" is ambiguous, since it does not start with a full year", text.str()),
            remedy);
    }
    const auto date = std::chrono::year(year) / std::chrono::month(month) / std::chrono::day(day);
    if (std::max(month, day) > last_day || !date.ok()) {
        throw field.place().mistake(fmt::format("there is no day \"{}\"", text.str()), remedy);
    }
    return date;
}

std::string read_date(const Field& field) {
    const auto spell = [](int year, unsigned month, unsigned day) {
        return fmt::format("{:04}-{:02}-{:02}", year, month, day);
    };
    if (const std::optional<toml::date> date = field.node->value<toml::date>()) {
        return spell(date->year, date->month, date->day);
    }
    const std::chrono::year_month_day date = parse_date(field);
    return spell(int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
}

std::vector<Field> entries(const Field& top, const std::string& key) {
    const std::optional<Field> field = top.find(key);
    const bool none = !field || (field->node->is_array() && field->node->as_array()->empty());
    return none ? std::vector<Field>{} : field->items(most_entries);
}

void add_tolerances(const Field& table, Policy& policy) {
    table.allow_only({"id", "tolerance", "absolute"}, "a metric");
    Policy::Tolerance rule{.share = read_share(table.at("tolerance"))};
    if (const std::optional<Field> absolute = table.find("absolute")) {
        rule.absolute = read_amount(*absolute);
    }
    for (const Field& pattern : table.at("id").items(most_entries)) {
        rule.pattern = trimmed_text(pattern);
        policy.tolerances.push_back(rule);
    }
}

void add_waivers(const Field& table, Policy& policy) {
    table.allow_only({"id", "fault", "reason", "expires"}, "a waiver");
    Policy::Waiver waiver{.reason = trimmed_text(table.at("reason")),
                          .expires = read_date(table.at("expires"))};
    if (const std::optional<Field> fault = table.find("fault")) {
        waiver.fault = named<Fault>(boost::to_lower_copy(trimmed_text(*fault)));
        if (!waiver.fault) {
            throw fault->place().mistake(fmt::format("there is no fault \"{}\"", trimmed_text(*fault)),
                                         fmt::format("Choose from {}.", fmt::join(spellings(Fault{}), ", ")));
        }
    }
    for (const Field& pattern : table.at("id").items(most_entries)) {
        waiver.pattern = trimmed_text(pattern);
        policy.waivers.push_back(waiver);
    }
}

void add_file(const std::string& name, Policy& policy) {
    const TomlFile file(read_file(name, policy_limit_bytes), name, "docs/reference/policy.md");
    const Field top = file.top();
    top.allow_only({"tolerance", "metric", "waiver"}, "a policy");
    if (const std::optional<Field> tolerance = top.find("tolerance")) {
        if (tolerance->node->is_table() || tolerance->node->is_array_of_tables()) {
            throw tolerance->place().mistake("`tolerance` is the default for all metrics, not a table",
                                             "Put tolerances by id under [[metric]].");
        }
        policy.tolerance = read_share(*tolerance);
    }
    for (const Field& table : entries(top, "metric")) {
        add_tolerances(table, policy);
    }
    for (const Field& table : entries(top, "waiver")) {
        add_waivers(table, policy);
    }
}

}  // namespace

double read_percent(const Field& field) {
    const double percent = typed_number(field, "%");
    if (!is_percentage(percent)) {
        throw field.place().mistake(fmt::format("`{}` is not a percentage above 0", field.key),
                                    R"(Write it as "5%" or "0.5%".)");
    }
    return percent;
}

Policy read_policy(const std::string& file, std::optional<double> tolerance_percent) {
    Policy policy{.source = file, .today = fmt::format("{:%Y-%m-%d}", fmt::gmtime(std::time(nullptr)))};
    if (!file.empty()) {
        add_file(file, policy);
    }
    if (tolerance_percent) {
        if (!is_percentage(*tolerance_percent)) {
            throw Error(fmt::format("use --tolerance {}", *tolerance_percent),
                        "it is not a percentage above 0", "Give 5 for 5%.");
        }
        policy.tolerance = *tolerance_percent / 100;
    }
    return policy;
}

}  // namespace tickproof
