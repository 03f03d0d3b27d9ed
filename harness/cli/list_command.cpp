// `list`: all that this build of tickproof knows by name.

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/screen.hpp"
#include "compare/movement.hpp"
#include "counters/counters.hpp"
#include "counters/gpu/counters.hpp"
#include "counters/perf/event_catalogue.hpp"
#include "counters/perf/generic_events.hpp"
#include "counters/perf/portable_events.hpp"
#include "judge/events/stamp_faults.hpp"
#include "lab/config.hpp"
#include "runs/json.hpp"
#include "suite/suite.hpp"
#include "tools/selftest/injected_faults.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

struct EventGroup {
    std::string key;
    std::string heading;
    Events names;
};

std::vector<EventGroup> event_groups() {
    Events generic;
    for (const auto& [name, encoding] : generic_events()) {
        generic.push_back(name);
    }
    return {
        {"default", "Counters read in every trial (`tickproof doctor` says which work here)",
         default_events()},
        {"system", "Counters read in trials on the device, where the machine allows it",
         default_system_events()},
        {"generic", "Linux's generic events, for -e; add :u for user code only, or :k for the kernel",
         generic},
        {"machine", "Events that this machine's hardware lists, for -e", EventCatalogue("/").listed_names()},
        {"gpu", "NVIDIA GPU events, for -e", gpu_event_aliases()},
        {"forms",
         "Other ways to name an event",
         {"rNNN", "pmu/field=N,field=N/", "LIBPFM4_EVENT:UMASK", "PAPI_PRESET", "papi:NATIVE",
          "cupti__metric.sum"}}};
}

void print_listing() {
    const Screen screen = screen_size();
    const auto heading = [&](const std::string& text) { return emphasised(text, screen); };
    Lines lines{heading("Suites, for --suite and --skip-suite")};
    for (const Suite* suite : all_suites()) {
        lines.push_back(fmt::format("  {:<21}{}", suite->name, suite->question));
    }
    lines.insert(lines.end(), {"", heading("Workloads that the suites run")});
    for (const auto& [name, workload] : registered<Workload>()) {
        lines.push_back(fmt::format("  {:<21}{}", name, workload.description));
    }
    lines.insert(lines.end(), {"", heading("Events that have one name on every CPU, for -e")});
    for (const auto& [name, event] : portable_events()) {
        lines.push_back(fmt::format("  {:<27}{}", name, event.description));
    }
    for (const EventGroup& group : event_groups()) {
        lines.insert(lines.end(), {"", heading(group.heading)});
        add_wrapped(lines, "  ", group.names.empty() ? "none" : fmt::to_string(fmt::join(group.names, " ")),
                    screen.columns);
    }
    print_lines(lines);
}

// A list with one object for each item, whose fields `write` gives.
json::Value objects_of(const auto& items, const auto& write) {
    json::Value list(rapidjson::kArrayType);
    for (const auto& item : items) {
        json::FieldWriter fields;
        write(fields, item);
        list.PushBack(fields.object, json::allocator);
    }
    return list;
}

json::Value encode_rule(const std::string& suite, const FindingKind& kind) {
    if (!kind.compared) {
        return {};
    }
    const MetricRule& rule = *kind.compared;
    json::FieldWriter fields;
    fields("aspect", rule.aspect);
    fields("gating", rule.gating);
    fields("higher_is_better", rule.higher_is_better);
    fields("part_of", rule.part_of.empty() ? "" : suite + "/" + rule.part_of);
    for (const DeviceKind device : {DeviceKind::gpu, DeviceKind::cpu}) {
        const Tolerance tolerance = tolerance_of({.rule = rule, .unit = kind.unit, .device = device}, {});
        fields(fmt::format("{}_tolerance", name_of(device)),
               std::map<std::string, double>{{"share", tolerance.share}, {"amount", tolerance.amount}});
    }
    return std::move(fields.object);
}

void write_suite(json::FieldWriter& fields, const Suite* suite) {
    fields("name", suite->name);
    fields("question", suite->question);
    fields("needs_workload", registered<FileSuite>().contains(suite->name));
    fields("opencl_only", suite->opencl_only);
    fields("not_under_cuda", suite->not_under_cuda);
    fields.add("findings", objects_of(suite->findings, [&](json::FieldWriter& own, const FindingKind& kind) {
                   own("id", suite->name + "/" + kind.id);
                   own("unit", kind.unit);
                   own("label", kind.label);
                   own("api", kind.api);
                   own.add("compared", encode_rule(suite->name, kind));
               }));
    fields.add("not_compared",
               objects_of(suite->exemptions, [](json::FieldWriter& own, const Exemption& one) {
                   own("cases", one.pattern);
                   own("reason", one.reason);
               }));
}

void write_profile(json::FieldWriter& fields, const Profile& profile) {
    fields("name", profile.name);
    fields("processes", profile.processes);
    fields("effort", profile.effort);
    fields("deadline_s", profile.deadline_s);
    fields("ageing_s", profile.ageing_ns / second);
    fields("long_queue_s", profile.long_queue_ns / second);
}

void write_injection(json::FieldWriter& fields, const selftest::InjectedFault& injection) {
    fields("name", injection.name);
    fields("description", injection.what);
    fields("spec", injection.spec);
    if (const auto* fault = std::get_if<Fault>(&injection.evidence)) {
        fields("fault", *fault);
    } else if (const auto* limit = std::get_if<selftest::Limit>(&injection.evidence)) {
        fields("finding", limit->id);
    } else {
        fields("regression", std::get<selftest::Regression>(injection.evidence).id);
    }
}

void write_command(json::FieldWriter& fields, const CommandHelp* command) {
    fields("name", command->name());
    fields("description", command->description);
    fields("usage", command->usage());
    fields.add("options", objects_of(command->options, [](json::FieldWriter& own, const OptionHelp& option) {
                   own("flags", option.flags);
                   own("synopsis", option.synopsis());
                   own("description", option.description);
               }));
    fields.add("examples", objects_of(command->examples, [](json::FieldWriter& own, const Example& example) {
                   own("line", example.line);
                   own("purpose", example.purpose);
               }));
}

void write_counters(json::FieldWriter& document) {
    std::map<std::string, Events> events;
    for (const EventGroup& group : event_groups()) {
        events[group.key] = group.names;
    }
    for (const auto& [name, event] : portable_events()) {
        events["portable"].push_back(name);
    }
    document("events", events);
}

void write_faults(json::FieldWriter& document) {
    document.add("faults", objects_of(spellings(Fault{}), [](json::FieldWriter& own, std::string_view name) {
                     own("name", name);
                     own("description", describe_fault(named<Fault>(name).value()));
                 }));
    json::FieldWriter by_api;
    for (const std::string api : {opencl_api, cuda_api}) {
        const Device device{.capabilities = {.stamps = api == opencl_api}};
        by_api.add(api, objects_of(selftest::choose_injections({}, device), write_injection));
    }
    document.add("injected_faults", std::move(by_api.object));
}

std::string listing_text(const CommandHelp& program) {
    json::FieldWriter document;
    document("format", format_version);
    document("version", std::string(TICKPROOF_VERSION));
    document.add("suites", objects_of(all_suites(), write_suite));
    document.add("workloads",
                 objects_of(registered<Workload>(), [](json::FieldWriter& own, const auto& entry) {
                     own("name", entry.first);
                     own("description", entry.second.description);
                 }));
    write_counters(document);
    document.add("profiles", objects_of(profiles(), write_profile));
    write_faults(document);
    document.add("configuration", objects_of(config_keys(), [](json::FieldWriter& own, const ConfigKey& key) {
                     own("key", key.table.empty() ? key.name : key.table + "." + key.name);
                     own("description", key.meaning);
                     own("default", key.when_absent);
                 }));
    document.add("commands", objects_of(program.descendants(), write_command));
    document("exit_codes", exit_code_meanings);
    return json::print(document.object, json::Layout::pretty) + "\n";
}

}  // namespace

int list_command(const CommandHelp& program, bool as_json) {
    if (as_json) {
        fmt::print("{}", listing_text(program));
    } else {
        print_listing();
    }
    return 0;
}

}  // namespace tickproof
