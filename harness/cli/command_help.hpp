#pragma once

// A command as the parser declares it. Its help, the man page, shell completion and the manual's reference
// are all made from this.

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace tickproof {

enum class PathKind { none, file, folder };  // a file's place may take a folder too

struct OptionHelp {
    std::vector<std::string> flags;  // "-e", "--event"; none for a positional argument
    std::string value;               // "DIR"; empty when it takes none
    std::string description;
    std::string group;
    bool required = false;
    bool repeatable = false;
    bool value_optional = false;
    std::vector<std::string> choices;  // to offer; other values may be valid too
    PathKind path = PathKind::none;

    std::string synopsis() const;  // "-e, --event EVENT,..."
};

struct Example {
    std::string line;
    std::string purpose;
};

struct CommandHelp {
    std::vector<std::string> words;  // "tickproof", "fleet", "run"
    std::string description;
    std::string group;
    std::vector<OptionHelp> options;  // each group's together
    std::vector<Example> examples;
    std::vector<CommandHelp> commands;
    bool runs_a_command = false;  // the user's own, after "--"

    std::string name() const;  // without the program's
    std::string usage() const;
    // Its commands and theirs, each before its own.
    std::vector<const CommandHelp*> descendants() const;
};

// By exit code.
constexpr std::array<std::string_view, 4> exit_code_meanings{
    "Pass: no fault and no regression", "Fail: a fault or a regression",
    "Error: a wrong call, unusable input, no device, or your own command failed",
    "Inconclusive: the data cannot decide"};

std::string help_text(const CommandHelp& command, std::size_t columns);

// The man page's sections on commands and exit codes.
std::string man_text(const CommandHelp& program);

}  // namespace tickproof
