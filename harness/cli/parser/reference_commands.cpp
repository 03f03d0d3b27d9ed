// The commands that describe tickproof itself.

#include <fmt/format.h>

#include "cli/completion.hpp"
#include "cli/parser/program.hpp"

namespace tickproof {
namespace {

void add_list(Program& program) {
    CLI::App& command = program.add("list", "List the suites, workloads and counters", [&] {
        return list_command(program.describe(program.app), program.output.json);
    });
    command.add_flag("--json", program.output.json,
                     "Print JSON, which also has every finding id, profile, kind of fault, configuration key "
                     "and command");
    program.examples[&command] = {
        {"tickproof list", "See the names that --suite and -e take"},
        {"tickproof list --json | jq -r '.suites[].findings[].id'", "Print the ids of the suites' findings"}};
}

void add_completion(Program& program) {
    CLI::App& command =
        program.add("completion", "Print a script that makes Tab complete these commands", [&] {
            const CommandHelp help = program.describe(program.app);
            fmt::print("{}", program.shell == "bash" ? bash_completion(help) : zsh_completion(help));
            return 0;
        });
    command
        .add_option("SHELL", program.shell, "bash or zsh. An installed tickproof already has both scripts")
        ->required()
        ->check(CLI::IsMember(completed_shells));
    program.examples[&command] = {
        {"source <(tickproof completion bash)", "Turn completion on in this bash"},
        {"source <(tickproof completion zsh)", "Turn it on in this zsh, after compinit"}};
}

// Only the installation runs it, so no help names it.
void add_man_sections(Program& program) {
    CLI::App& command = program.add("man-sections", "Print the generated part of the man page", [&] {
        fmt::print("{}", man_text(program.describe(program.app)));
        return 0;
    });
    command.group("");
    program.examples[&command] = {};
}

}  // namespace

void add_reference_commands(Program& program) {
    program.heading = "Look things up";
    add_list(program);
    add_completion(program);
    add_man_sections(program);
}

}  // namespace tickproof
