#include "lab/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compare/policy_file.hpp"
#include "model/units.hpp"
#include "suite/suite.hpp"
#include "system/nearest_names.hpp"
#include "system/toml_file.hpp"

namespace tickproof {
namespace {

constexpr std::int64_t config_limit_bytes = 32 * kibibyte;
constexpr std::size_t most_list_items = 5000;
// Eleven days in seconds, and a century in hours.
constexpr double largest_duration = 1e6;

// One table of the file. A key that is left out gives an empty value.
class ConfigTable {
public:
    ConfigTable(std::optional<Field> table, const std::vector<std::string>& keys, const std::string& what)
        : table_(std::move(table)) {
        if (table_) {
            table_->allow_only(keys, what);
        }
    }

    std::optional<Field> find(const std::string& key) const {
        return table_ ? table_->find(key) : std::nullopt;
    }

    std::string word(const std::string& key) const {
        const std::optional<Field> field = find(key);
        return field ? checked_word(*field, {}) : "";
    }

    // One word or a list, which may be empty. With `known`, each must be one of those.
    std::vector<std::string> words(const std::string& key, const std::vector<std::string>& known = {}) const {
        const std::optional<Field> field = find(key);
        std::vector<std::string> words;
        if (field && !(field->node->is_array() && field->node->as_array()->empty())) {
            for (const Field& item : field->items(most_list_items)) {
                words.push_back(checked_word(item, known));
            }
        }
        return words;
    }

    std::string path(const std::string& key) const {
        const std::optional<Field> field = find(key);
        return field ? path_of(*field) : "";
    }

    // One or a list.
    std::vector<std::string> paths(const std::string& key) const {
        const std::optional<Field> field = find(key);
        std::vector<std::string> paths;
        std::ranges::transform(field ? field->items(most_list_items) : std::vector<Field>{},
                               std::back_inserter(paths), path_of);
        return paths;
    }

    static std::string path_of(const Field& field) {
        const std::string typed = checked_word(field, {});
        if (typed.starts_with('~') || typed.starts_with('$')) {
            throw field.place().mistake(
                fmt::format("`{}` starts with {}, which only a shell expands", field.key, typed.front()),
                "Write the whole path, or one relative to this file.");
        }
        return std::filesystem::absolute(field.file).parent_path() / typed;
    }

    std::optional<double> duration(const std::string& key, std::string_view unit,
                                   bool may_be_zero = false) const {
        const std::optional<Field> field = find(key);
        if (!field) {
            return std::nullopt;
        }
        const double number = field->node->is_number() ? field->node->value_or(0.0) : -1;
        if (std::isnan(number) || number < 0 || (number == 0 && !may_be_zero) || number > largest_duration) {
            throw field->place().mistake(fmt::format("`{}` is not a number of {} {} 0 and up to a million",
                                                     key, unit, may_be_zero ? "from" : "above"),
                                         "Write a plain number, without quotes or a unit.");
        }
        return number;
    }

    bool flag(const std::string& key) const {
        const std::optional<Field> field = find(key);
        if (field && !field->node->is_boolean()) {
            throw field->place().mistake(fmt::format("`{}` is neither true nor false", key),
                                         "Write one of those, without quotes.");
        }
        return field && field->node->value_or(false);
    }

    static std::string checked_word(const Field& field, const std::vector<std::string>& known) {
        std::string text = field.text();
        if (text.empty() || text.find('\0') != std::string::npos) {
            throw field.place().mistake(
                fmt::format("`{}` {}", field.key, text.empty() ? "is empty" : "holds a NUL character"),
                "Give it a value, or leave the key out.");
        }
        if (!known.empty() && std::ranges::count(known, text) == 0) {
            throw field.place().mistake(fmt::format("`{}` cannot be \"{}\"", field.key, text),
                                        did_you_mean(text, known));
        }
        return text;
    }

private:
    std::optional<Field> table_;
};

void read_plan_keys(const ConfigTable& top, PlanOptions& plan) {
    if (const std::optional<Field> profile = top.find("profile")) {
        std::vector<std::string> names;
        std::ranges::transform(profiles(), std::back_inserter(names), &Profile::name);
        plan.profile = ConfigTable::checked_word(*profile, names);
    }
    std::vector<std::string> suite_names;
    std::ranges::transform(all_suites(), std::back_inserter(suite_names), &Suite::name);
    plan.suites = top.words("suites", suite_names);
    plan.events = top.words("events");
    plan.deadline_s = top.duration("deadline", "seconds");
    plan.workloads = top.paths("workload");
    if (const std::optional<Field> precision = top.find("precision")) {
        plan.precision_percent = read_percent(*precision);
    }
    plan.precision_time_s = top.duration("precision_time", "seconds");
}

// A library's bare name is for the dynamic linker to find, unless such a file lies beside this one.
std::string read_driver_key(const ConfigTable& top) {
    const std::string typed = top.word("icd");
    const std::string beside = top.path("icd");
    std::error_code absent;
    const bool is_path = typed.find('/') != std::string::npos || typed.ends_with(".icd") ||
                         std::filesystem::exists(beside, absent);
    return is_path ? beside : typed;
}

// A list of both is the same as none.
std::string read_api_key(const ConfigTable& top) {
    const std::vector<std::string> apis = top.words("api", {opencl_api, cuda_api});
    return std::ranges::adjacent_find(apis, std::not_equal_to()) != apis.end() || apis.empty() ? ""
                                                                                               : apis.front();
}

FleetConfig read_fleet_keys(const ConfigTable& top) {
    const ConfigTable fleet(top.find("fleet"),
                            {"nodes", "time_limit", "partition", "sbatch_arguments", "max_age_hours"},
                            "[fleet]");
    return {.nodes = fleet.words("nodes"),
            .time_limit_s = fleet.duration("time_limit", "seconds"),
            .partition = fleet.word("partition"),
            .sbatch_arguments = fleet.words("sbatch_arguments"),
            .max_age_hours = fleet.duration("max_age_hours", "hours")};
}

}  // namespace

Config read_config(const std::string& file) {
    if (file.empty()) {
        return {};
    }
    const TomlFile text(read_file(file, config_limit_bytes), file, "docs/nightly.md");
    const ConfigTable top(text.top(),
                          {"store", "device", "api", "icd", "profile", "suites", "events", "workload",
                           "precision", "precision_time", "deadline", "rerun_time", "tolerance", "policy",
                           "junit", "prometheus", "include_source", "fleet"},
                          "the configuration");
    Config config{
        .file = std::filesystem::absolute(file),
        .store = top.path("store"),
        .device = {.device = top.word("device"), .driver = read_driver_key(top), .api = read_api_key(top)},
        .rerun_time_s = top.duration("rerun_time", "seconds", true),
        .policy = top.path("policy"),
        .junit = top.path("junit"),
        .prometheus = top.path("prometheus"),
        .include_source = top.flag("include_source"),
        .fleet = read_fleet_keys(top)};
    read_plan_keys(top, config.plan);
    if (const std::optional<Field> tolerance = top.find("tolerance")) {
        config.tolerance_percent = read_percent(*tolerance);
    }
    return config;
}

std::string chosen_store(const std::string& flag, const Config& config) {
    if (flag.empty() && config.store.empty()) {
        throw Error("find the store", "none is named",
                    "Give --store DIR, or --config FILE with a file that sets `store`.");
    }
    return flag.empty() ? config.store : flag;
}

}  // namespace tickproof
