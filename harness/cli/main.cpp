#include <fmt/format.h>

#include <algorithm>

#include "cli/parser/program.hpp"
#include "cli/screen.hpp"
#include "cli/standard_streams.hpp"
#include "cli/terminal.hpp"
#include "model/error.hpp"
#include "runner/progress.hpp"
#include "runner/worker.hpp"
#include "runner/worker_process.hpp"

namespace tickproof {
namespace {

// The words after "--" are kept from the parser, which would read "[a,b]" as a list. Shortens argc.
std::vector<std::string> take_user_command(int& argc, char** argv) {
    char** const end = argv + argc;
    char** const mark = std::find(argv, end, std::string_view("--"));
    if (mark == end) {
        return {};
    }
    argc = static_cast<int>(mark - argv);
    return {mark + 1, end};
}

void declare_commands(Program& program) {
    CLI::App& app = program.app;
    app.set_version_flag("--version", "tickproof " TICKPROOF_VERSION)->description("Show the version");
    app.require_subcommand(0, 1);
    add_device_commands(program);
    add_own_work_commands(program);
    add_rollout_commands(program);
    add_reference_commands(program);
    program.actions[&app] = {};
    program.examples[&app] = {{"tickproof doctor", "See what this machine can measure"},
                              {"tickproof run", "Test the first GPU, and write a report"},
                              {"tickproof run --help", "See one command's options and examples"}};
}

int dispatch(int argc, char** argv) {
    Program program;
    declare_commands(program);
    const std::string first_word = argc > 1 ? argv[1] : "";
    if (first_word == "stat") {
        program.stat.command = take_user_command(argc, argv);
    } else if (first_word == "trace") {
        program.traced = take_user_command(argc, argv);
    }

    const auto help = [&] {
        return help_text(program.describe(program.chosen_command()), screen_size().columns);
    };
    try {
        program.app.parse(argc, argv);
    } catch (const CLI::CallForHelp& request) {
        // The program's own help would hide that the command was mistyped.
        if (!program.app.remaining().empty()) {
            throw program.explain(request);
        }
        fmt::print("{}", help());
        return 0;
    } catch (const CLI::CallForVersion& version) {
        fmt::print("{}\n", version.what());
        return 0;
    } catch (const CLI::ParseError& mistake) {
        throw program.explain(mistake);
    }
    const std::function<int()>& action = program.actions.at(&program.chosen_command());
    if (!action) {
        fmt::print(stderr, "{}", help());
        return exit_wrong_call;
    }
    if (program.output.quiet) {
        hide_progress();
    }
    return action();
}

}  // namespace
}  // namespace tickproof

int main(int argc, char** argv) {
    using namespace tickproof;
    try {
        if (argc == 2 && std::string_view(argv[1]) == worker_argument) {
            serve_as_worker();
        }
        protect_standard_streams();
        const int exit_code = dispatch(argc, argv);
        warn_of_lost_output();
        return exit_code;
    } catch (const Error& error) {
        print_error(error.what(), error.remedy());
    } catch (const Interrupted&) {
        print_error("interrupted before anything was measured");
    } catch (const std::exception& failure) {
        print_error(failure.what());
    }
    return exit_wrong_call;
}
