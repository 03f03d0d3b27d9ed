#include <algorithm>

#include "cli/parser/program.hpp"
#include "counters/gpu/counters.hpp"
#include "counters/perf/generic_events.hpp"
#include "counters/perf/portable_events.hpp"
#include "suite/suite.hpp"
#include "tools/selftest/injected_faults.hpp"

namespace tickproof {
namespace {

// By the name of an option's value. None depends on the machine.
std::map<std::string, std::vector<std::string>> known_choices() {
    std::map<std::string, std::vector<std::string>> choices{{"API", {opencl_api, cuda_api}},
                                                            {"DEVICE", {"gpu", "cpu"}},
                                                            {"FORMAT", export_formats},
                                                            {"SHELL", completed_shells}};
    std::ranges::transform(all_suites(), std::back_inserter(choices["SUITE"]), &Suite::name);
    std::ranges::transform(profiles(), std::back_inserter(choices["PROFILE"]), &Profile::name);
    std::set<std::string> faults;
    for (const bool stamps : {true, false}) {
        for (const auto& fault : selftest::choose_injections({}, {.capabilities = {.stamps = stamps}})) {
            faults.insert(fault.name);
        }
    }
    choices["FAULT"] = {faults.begin(), faults.end()};
    std::vector<std::string>& events = choices["EVENT,..."] = gpu_event_aliases();
    for (const auto& [name, event] : portable_events()) {
        events.push_back(name);
    }
    for (const auto& [name, encoding] : generic_events()) {
        events.push_back(name);
    }
    return choices;
}

PathKind path_kind_of(const std::string& value) {
    const bool file = value == "FILE" || value == "PATH" || value == "RUN";
    return file ? PathKind::file : value == "DIR" ? PathKind::folder : PathKind::none;
}

// The parser keeps them in the order of their addresses.
std::string relation_sentence(const char* verb, const std::set<CLI::Option*>& others) {
    std::set<std::string> names;
    for (const CLI::Option* other : others) {
        names.insert(other->get_name());
    }
    return names.empty() ? "" : fmt::format(". {} {}", verb, fmt::join(names, " or "));
}

OptionHelp describe_option(const CLI::Option& option) {
    static const auto choices = known_choices();
    const bool takes_value = option.get_items_expected_max() > 0;
    // After a colon, the parser adds its own words for each check of the value.
    const std::string type = option.get_type_name().substr(0, option.get_type_name().find(':'));
    OptionHelp help{.value = option.get_positional() ? option.get_name()
                             : takes_value           ? type
                                                     : "",
                    .description = option.get_description() + relation_sentence("Needs", option.get_needs()) +
                                   relation_sentence("Not with", option.get_excludes()),
                    .group = option.get_positional() ? "Arguments" : option.get_group(),
                    .required = option.get_required(),
                    .repeatable = option.get_expected_max() > 1,
                    .value_optional = takes_value && option.get_expected_min() == 0};
    for (const std::string& letter : option.get_snames()) {
        help.flags.push_back("-" + letter);
    }
    for (const std::string& name : option.get_lnames()) {
        help.flags.push_back("--" + name);
    }
    if (const auto found = choices.find(help.value); found != choices.end()) {
        help.choices = found->second;
    }
    help.path = path_kind_of(help.value);
    return help;
}

}  // namespace

CommandHelp Program::describe(const CLI::App& command) const {
    CommandHelp help{.description = command.get_description(),
                     .group = command.get_group(),
                     .examples = examples.at(&command),
                     .runs_a_command = command.get_option_no_throw("COMMAND") != nullptr};
    for (const CLI::App* step = &command; step != nullptr; step = step->get_parent()) {
        help.words.insert(help.words.begin(), step->get_name());
    }
    for (const CLI::Option* option : command.get_options()) {
        if (option != command.get_help_ptr()) {
            help.options.push_back(describe_option(*option));
        }
    }
    const bool has_output = std::ranges::count(help.options, output_group, &OptionHelp::group) > 0;
    help.options.push_back({.flags = {"-h", "--help"},
                            .description = "Show this help",
                            .group = has_output ? output_group : "Options"});
    std::ranges::stable_sort(help.options, {}, [](const OptionHelp& option) {
        return std::ranges::find(option_groups, option.group) - option_groups.begin();
    });
    for (const CLI::App* own : command.get_subcommands({})) {
        if (!own->get_group().empty()) {
            help.commands.push_back(describe(*own));
        }
    }
    return help;
}

}  // namespace tickproof
