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
    // The top of the file has no name.
    ConfigTable(std::optional<Field> table, const std::string& name) : table_(std::move(table)) {
        std::vector<std::string> keys;
        for (const ConfigKey& key : config_keys()) {
            if (key.table == name) {
                keys.push_back(key.name);
            } else if (name.empty() && std::ranges::count(keys, key.table) == 0) {
                keys.push_back(key.table);
            }
        }
        if (table_) {
            table_->allow_only(keys, name.empty() ? "the configuration" : "[" + name + "]");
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
    plan.skipped_suites = top.words("skip_suites", suite_names);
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

FailureCommand read_failure_keys(const ConfigTable& top, const std::string& file) {
    FailureCommand command{.line = top.word("on_failure"),
                           .folder = std::filesystem::absolute(file).parent_path()};
    command.deadline_s = top.duration("on_failure_deadline", "seconds").value_or(command.deadline_s);
    return command;
}

FleetConfig read_fleet_keys(const ConfigTable& top) {
    const ConfigTable fleet(top.find("fleet"), "fleet");
    return {.nodes = fleet.words("nodes"),
            .time_limit_s = fleet.duration("time_limit", "seconds"),
            .partition = fleet.word("partition"),
            .sbatch_arguments = fleet.words("sbatch_arguments"),
            .max_age_hours = fleet.duration("max_age_hours", "hours")};
}

}  // namespace

const std::vector<ConfigKey>& config_keys() {
    static const std::vector<ConfigKey> keys{
        {"store", "The folder that holds every night, the baselines and the pages", "Give `--store`"},
        {"device", "Only the devices that match this text, as `--device`", "Every GPU"},
        {"api", "`opencl` or `cuda`", "Every API that offers the GPU"},
        {"icd", "Only this driver, as `--driver`", "Every installed driver"},
        {"profile", "`quick`, `nightly` or `soak`", "`nightly`"},
        {"suites", "Only these suites: a name or a list", "Every suite"},
        {"skip_suites", "Suites to leave out. A night cannot pass while its baseline has one of them",
         "None"},
        {"events", "Counters to read as well: a name or a list", "None"},
        {"workload", "Your own kernel's workload file, a folder of them, or a list", "None"},
        {"precision", "Time that kernel until its confidence interval is within this percentage", "None"},
        {"precision_time", "The most seconds to spend on reaching that precision", "60"},
        {"deadline", "Seconds without progress after which a measuring process is stopped", "The profile's"},
        {"rerun_time", "Seconds to spend on measuring undecided metrics again", "As long as the first run"},
        {"tolerance", "The smallest change that counts, as a percentage", "Each metric's own"},
        {"policy", "A file of tolerances by metric, and of waivers", "None"},
        {"include_source", "`true` puts your kernel's source in the evidence for the vendor", "`false`"},
        {"junit", "A file for this machine's verdict as JUnit XML. Its folder must exist", "None"},
        {"prometheus", "A file for this machine's verdict as Prometheus text. Its folder must exist", "None"},
        {"on_failure",
         "A shell command to run, in this file's folder, when a night does not pass. It gets the verdict as "
         "JSON on its standard input",
         "None"},
        {"on_failure_deadline", "Seconds after which that command is killed",
         show_number(FailureCommand{}.deadline_s)},
        {"nodes", "The machines that must report: names or Slurm lists", "Those in the store", "fleet"},
        {"time_limit",
         "Seconds that `fleet run` waits. It is also each job's limit, so keep it within the partition's",
         "14,400", "fleet"},
        {"partition", "The Slurm partition to submit to", "Each node's own", "fleet"},
        {"sbatch_arguments", "A list of further arguments for `sbatch`. They override tickproof's own",
         "None", "fleet"},
        {"max_age_hours", "A machine whose last night is older than this counts as silent", "27", "fleet"}};
    return keys;
}

Config read_config(const std::string& file) {
    if (file.empty()) {
        return {};
    }
    const TomlFile text(read_file(file, config_limit_bytes), file, "docs/reference/configuration.md");
    const ConfigTable top(text.top(), "");
    Config config{
        .file = std::filesystem::absolute(file),
        .store = top.path("store"),
        .device = {.device = top.word("device"), .driver = read_driver_key(top), .api = read_api_key(top)},
        .rerun_time_s = top.duration("rerun_time", "seconds", true),
        .policy = top.path("policy"),
        .junit = top.path("junit"),
        .prometheus = top.path("prometheus"),
        .include_source = top.flag("include_source"),
        .on_failure = read_failure_keys(top, file),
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
