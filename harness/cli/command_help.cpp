#include "cli/command_help.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "cli/screen.hpp"

namespace tickproof {
namespace {

// A term that is too long for its column gets a line of its own.
void add_definition(Lines& lines, const std::string& term, const std::string& meaning, std::size_t width,
                    std::size_t columns) {
    const bool fits = term.size() + 2 <= width;
    if (!fits) {
        lines.push_back("  " + term);
    }
    add_wrapped(lines, fmt::format("  {:<{}}", fits ? term : "", width), meaning, columns);
}

// Each group of entries gets a heading.
template <typename Entry>
void add_definitions(Lines& lines, const std::vector<Entry>& entries, auto term_of, std::size_t width,
                     std::size_t columns) {
    std::string group;
    for (const Entry& entry : entries) {
        if (entry.group != group) {
            group = entry.group;
            lines.insert(lines.end(), {"", group + ":"});
        }
        add_definition(lines, term_of(entry), entry.description, width, columns);
    }
}

std::string roff(std::string text) {
    boost::replace_all(text, "\\", "\\e");
    boost::replace_all(text, "-", "\\-");
    boost::replace_all(text, "'", "\\(aq");
    return "\\&" + text;
}

}  // namespace

std::string OptionHelp::synopsis() const {
    if (flags.empty()) {
        return value + (repeatable ? "..." : "");
    }
    const std::string shown = value_optional ? "[" + value + "]" : value;
    return fmt::format("{}{}{}", fmt::join(flags, ", "), value.empty() ? "" : " ", shown);
}

std::string CommandHelp::name() const {
    return fmt::format("{}", fmt::join(words.begin() + 1, words.end(), " "));
}

std::string CommandHelp::usage() const {
    std::string line = fmt::format("{}{}", fmt::join(words, " "), commands.empty() ? "" : " COMMAND");
    std::string arguments;
    for (const OptionHelp& option : options) {
        if (option.flags.empty()) {
            arguments += runs_a_command    ? " -- " + option.synopsis()
                         : option.required ? " " + option.synopsis()
                                           : " [" + option.synopsis() + "]";
        } else if (option.required) {
            line += fmt::format(" {} {}", option.flags.front(), option.value);
        }
    }
    return line + " [OPTIONS]" + arguments;
}

std::vector<const CommandHelp*> CommandHelp::descendants() const {
    std::vector<const CommandHelp*> all;
    for (const CommandHelp& command : commands) {
        all.push_back(&command);
        std::ranges::copy(command.descendants(), std::back_inserter(all));
    }
    return all;
}

std::string help_text(const CommandHelp& command, std::size_t columns) {
    constexpr std::size_t command_width = 12;
    constexpr std::size_t option_width = 26;
    Lines lines;
    add_wrapped(lines, "", command.description + ".", columns);
    lines.insert(lines.end(), {"", "Usage: " + command.usage()});
    add_definitions(
        lines, command.commands, [](const CommandHelp& own) { return own.words.back(); }, command_width,
        columns);
    add_definitions(lines, command.options, std::mem_fn(&OptionHelp::synopsis), option_width, columns);
    lines.insert(lines.end(), {"", "Examples:"});
    for (const Example& example : command.examples) {
        lines.insert(lines.end(), {"  # " + example.purpose, "  " + example.line});
    }
    lines.emplace_back();
    add_wrapped(lines, "Exit codes: ", "0 pass, 1 fail, 2 wrong call or unusable input, 3 inconclusive.",
                columns);
    return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::string man_text(const CommandHelp& program) {
    std::string text = ".SH COMMANDS\n";
    const auto define = [&](const std::string& term, const std::string& meaning) {
        text += fmt::format(".TP\n\\fB{}\\fR\n{}.\n", roff(term), roff(meaning));
    };
    for (const CommandHelp* command : program.descendants()) {
        text += fmt::format(".SS {}\n{}.\n.PP\n\\fB{}\\fR\n", command->name(), roff(command->description),
                            roff(command->usage()));
        for (const OptionHelp& option : command->options) {
            define(option.synopsis(), option.description);
        }
        text += ".PP\nExamples:\n.RS\n.nf\n";
        for (const Example& example : command->examples) {
            text += fmt::format("{}\n{}\n", roff("# " + example.purpose), roff(example.line));
        }
        text += ".fi\n.RE\n";
    }
    text += ".SH EXIT STATUS\n";
    for (std::size_t code = 0; code < exit_code_meanings.size(); ++code) {
        define(std::to_string(code), std::string(exit_code_meanings.at(code)));
    }
    return text;
}

}  // namespace tickproof
