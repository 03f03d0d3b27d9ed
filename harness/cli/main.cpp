#include <algorithm>

#include "cli/parser/program.hpp"
#include "cli/standard_streams.hpp"
#include "cli/terminal.hpp"
#include "model/error.hpp"
#include "runner/worker.hpp"
#include "runner/worker_process.hpp"
#include "system/nearest_names.hpp"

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

// The parser would only say that the word was not expected.
void require_known_command(const CLI::App& app, const std::string& typed) {
    std::vector<std::string> known;
    for (const CLI::App* command : app.get_subcommands({})) {
        known.push_back(command->get_name());
    }
    if (!typed.starts_with('-') && std::ranges::count(known, typed) == 0) {
        throw Error("run \"" + typed + "\"", "there is no such command", did_you_mean(typed, known));
    }
}

int dispatch(int argc, char** argv) {
    Program program;
    CLI::App& app = program.app;
    app.set_version_flag("--version", "tickproof " TICKPROOF_VERSION);
    app.footer("Exit codes: 0 pass, 1 fail, 2 wrong call or unusable input, 3 inconclusive.");
    app.require_subcommand(0, 1);
    add_device_commands(program);
    add_own_work_commands(program);
    add_rollout_commands(program);
    const std::string first_word = argc > 1 ? argv[1] : "-";
    require_known_command(app, first_word);
    if (first_word == "stat") {
        program.stat.command = take_user_command(argc, argv);
    } else if (first_word == "trace") {
        program.traced = take_user_command(argc, argv);
    }

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& mistake) {
        return app.exit(mistake) == 0 ? 0 : exit_wrong_call;
    }
    if (app.get_subcommands().empty()) {
        std::fputs(app.help().c_str(), stderr);
        return exit_wrong_call;
    }
    return program.actions.at(app.get_subcommands().front())();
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
