// The parser would only say that a word was not expected.

#include <fmt/format.h>

#include <algorithm>

#include "cli/parser/program.hpp"
#include "system/nearest_names.hpp"

namespace tickproof {
namespace {

// A name that was cut short is many edits from its whole.
std::string suggestion(const std::string& typed, const std::vector<std::string>& known) {
    std::vector<std::string> longer;
    std::ranges::copy_if(known, std::back_inserter(longer),
                         [&](const std::string& name) { return name.starts_with(typed); });
    return did_you_mean(typed, longer.empty() ? known : longer);
}

std::vector<std::string> flags_of(const CommandHelp& command) {
    std::vector<std::string> flags;
    for (const OptionHelp& option : command.options) {
        std::ranges::copy(option.flags, std::back_inserter(flags));
    }
    return flags;
}

std::string flag_remedy(const std::string& flag, const CommandHelp& command, const CommandHelp& program) {
    std::vector<std::string> owners;
    for (const CommandHelp* other : program.descendants()) {
        if (std::ranges::count(flags_of(*other), flag) > 0) {
            owners.push_back(other->name());
        }
    }
    if (!owners.empty()) {
        return command.commands.empty() ? fmt::format("These commands have it: {}.", fmt::join(owners, ", "))
                                        : "Put it after the name of the command.";
    }
    // One letter is as near to any other.
    std::vector<std::string> flags = flags_of(command);
    std::erase_if(flags, [](const std::string& known) { return !known.starts_with("--"); });
    return flag.size() > 2 ? suggestion(flag, flags) : "";
}

}  // namespace

const CLI::App& Program::chosen_command() const {
    const CLI::App* command = &app;
    while (!command->get_subcommands().empty()) {
        command = command->get_subcommands().front();
    }
    return *command;
}

Error Program::explain(const CLI::ParseError& mistake) const {
    for (const CLI::App* step = &app;; step = step->get_subcommands().front()) {
        const CommandHelp command = describe(*step);
        const std::string whole_name = fmt::to_string(fmt::join(command.words, " "));
        const std::string see_help = fmt::format("See `{} --help`.", whole_name);
        const auto with_help = [&](const std::string& remedy) {
            return remedy.empty() ? see_help : fmt::format("{} {}", remedy, see_help);
        };
        for (const std::string& word : step->remaining()) {
            if (word.starts_with('-') && word.find_first_not_of('-') != std::string::npos) {
                const std::string flag = word.substr(0, word.find('='));
                return {"use " + flag, fmt::format("`{}` has no such option", whole_name),
                        with_help(flag_remedy(flag, command, describe(app)))};
            }
            if (!command.commands.empty()) {
                std::vector<std::string> names;
                std::ranges::transform(command.commands, std::back_inserter(names),
                                       [](const CommandHelp& own) { return own.words.back(); });
                return {"run \"" + word + "\"", "there is no such command",
                        with_help(suggestion(word, names))};
            }
        }
        if (step->get_subcommands().empty()) {
            return {"use this command line", mistake.what(), see_help};
        }
    }
}

}  // namespace tickproof
