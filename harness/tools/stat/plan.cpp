#include "tools/stat/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "counters/counters.hpp"
#include "counters/gpu/counters.hpp"
#include "model/error.hpp"
#include "system/shell.hpp"
#include "tools/stat/stored_trial.hpp"

namespace tickproof {
namespace {

// Far past what narrows an interval usefully, and within what a run folder may hold.
constexpr int most_command_runs = 10'000;

void add_new_events(Events& events, const Events& more) {
    for (const std::string& event : more) {
        if (std::ranges::count(events, event) == 0) {
            events.push_back(event);
        }
    }
}

void check_request(const CommandRequest& request) {
    if (request.command.empty()) {
        throw Error("run stat", "no command was given",
                    "Put it after --, as in `tickproof stat -- make -j4`.");
    }
    if (request.runs < 1 || request.runs > most_command_runs) {
        throw Error(fmt::format("use -r {}", request.runs), "it is out of range",
                    fmt::format("Give a number of runs from 1 to {}.", most_command_runs));
    }
    if (request.warmups < 0 || request.warmups > most_command_runs) {
        throw Error(fmt::format("use --warmup {}", request.warmups), "it is out of range",
                    fmt::format("Give a number of runs from 0 to {}.", most_command_runs));
    }
    for (const auto& [option, line] :
         {std::pair("--versus", request.versus), std::pair("--prepare", request.prepare)}) {
        if (line && line->find_first_not_of(" \t\n") == std::string::npos) {
            throw Error(fmt::format("use {}", option), "its command is empty",
                        "Give a command line, in quotes.");
        }
    }
    check_event_names(request.events);
    if (!program_exists(request.command.front())) {
        throw Error("start " + shell_word(request.command.front()), "there is no such program",
                    "Check the name and PATH. For a pipeline or a builtin, use `-- sh -c 'LINE'`.");
    }
}

// A shell takes time and page faults of its own, so both commands get one or neither does.
std::vector<Spawn> plan_spawns(const CommandRequest& request, Manifest& manifest) {
    if (!request.versus) {
        return {{.arguments = request.command}};
    }
    const auto words = plain_words(*request.versus);
    if (words && program_exists(words->front())) {
        return {{.arguments = request.command}, {.arguments = *words}};
    }
    manifest.notices.emplace_back(
        "B needs a shell, so both ran through /bin/sh, and their figures include it.");
    return {{.arguments = {"/bin/sh", "-c", shell_line(request.command)}},
            {.arguments = {"/bin/sh", "-c", *request.versus}}};
}

std::vector<Events> plan_command_passes(const Events& named) {
    Events events = named;
    if (named.empty()) {
        add_new_events(events, default_events());
        add_new_events(events, default_system_events());
    }
    add_new_events(events, {"task-clock"});
    std::vector<Events> passes = plan_passes(events);
    for (Events& pass : passes) {
        // Evidence for why the pass's other events vary. It takes no place on the PMU.
        if (std::ranges::none_of(pass, is_gpu_event)) {
            add_new_events(pass, {"cpu-migrations"});
        }
    }
    return passes;
}

}  // namespace

std::vector<Spawn> plan_commands(const CommandRequest& request, Manifest& manifest) {
    check_request(request);
    Plan& plan = manifest.plan;
    add_new_events(plan.events, request.events);
    plan.commands = {shell_line(request.command)};
    plan.warmups = request.warmups;
    plan.prepare = request.prepare.value_or("");
    if (request.versus) {
        plan.commands.push_back(*request.versus);
    }
    const std::vector<Events> passes = plan_command_passes(plan.events);
    for (std::int64_t side = 0; side < std::ssize(plan.commands); ++side) {
        for (std::size_t pass = 0; pass < passes.size(); ++pass) {
            manifest.jobs.push_back(
                {.name = fmt::format("{}/pass-{}", side == 0 ? "command" : "versus", pass + 1),
                 .workload = workload::ShellCommand{side},
                 .events = passes[pass],
                 .processes = request.runs,
                 .own_process = true,
                 .suite = "stat",
                 .counting_pass = pass > 0});
        }
    }
    return plan_spawns(request, manifest);
}

}  // namespace tickproof
