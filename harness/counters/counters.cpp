#include "counters/counters.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "counters/gpu/counters.hpp"
#include "counters/instrument.hpp"
#include "counters/papi_counters.hpp"
#include "counters/perf/event_catalogue.hpp"
#include "counters/perf/libpfm.hpp"
#include "counters/perf/perf_counters.hpp"
#include "model/error.hpp"
#include "system/nearest_names.hpp"

namespace tickproof {
namespace {

// Far above any real need; planning passes takes time in the square of the number of events.
constexpr std::size_t most_events = 256;
constexpr std::size_t longest_event_name = 256;

Reader reader_of(const std::string& event) {
    if (is_papi_event(event)) {
        return Reader::papi;
    }
    return is_gpu_event(event) ? Reader::cupti : Reader::perf;
}

// Each once, because counts of one name are added up.
Events read_by(Reader reader, const Events& events) {
    Events chosen;
    for (const std::string& event : events) {
        if (reader_of(event) == reader && std::ranges::count(chosen, event) == 0) {
            chosen.push_back(event);
        }
    }
    return chosen;
}

void check_papi_name(const std::string& event) {
    if (const std::optional<std::string> native = papi_native_name(event)) {
        // Components other than the CPU's are named with three colons, and only PAPI knows their events.
        if (!boost::contains(*native, ":::") && !libpfm_encoding(*native) &&
            !libpfm_knows_on_any_cpu(*native)) {
            throw UnknownEvent();
        }
        return;
    }
    const Events presets = papi_presets();
    if (!presets.empty() && std::ranges::count(presets, boost::to_upper_copy(event)) == 0) {
        throw UnknownEvent("PAPI has no such preset");
    }
}

Events names_near(const std::string& event, const EventCatalogue& catalogue) {
    if (const std::optional<std::string> native = papi_native_name(event)) {
        Events names = nearest_names(*native, libpfm_names());
        for (std::string& name : names) {
            name.insert(0, "papi:");
        }
        return names;
    }
    Events known = is_papi_event(event) ? papi_presets() : catalogue.known_names();
    std::ranges::copy(gpu_event_aliases(), std::back_inserter(known));
    return nearest_names(event, known);
}

void check_event_name(const std::string& event, const EventCatalogue& catalogue) {
    if (event.empty() || event.size() > longest_event_name) {
        throw Error("count an event",
                    fmt::format("its name is empty, or longer than {} characters", longest_event_name),
                    "Give names with one comma between them, as in `-e cycles,page-faults`.");
    }
    try {
        if (reader_of(event) == Reader::papi) {
            check_papi_name(event);
        } else if (reader_of(event) == Reader::perf) {
            catalogue.encode(event);
        }
    } catch (const Refusal&) {
        return;
    } catch (const UnknownEvent& unknown) {
        throw Error("count " + event, unknown.what(),
                    fmt::format("The nearest names are {}. `tickproof list` shows more.",
                                fmt::join(names_near(event, catalogue), ", ")));
    }
}

// Runs the counters for an instant, and gives the events that were refused or were not on the PMU throughout.
std::set<std::string> starved_events(Instrument& counters) {
    Trial trial;
    counters.start();
    counters.stop(trial);
    std::set<std::string> starved;
    for (const Count& count : trial.counts) {
        // Which kind of core this thread happens to be on says nothing of what fits.
        if (count.one_core_type ? !count.raw && count.running_ns == 0
                                : !count.raw || count.running_ns < count.enabled_ns) {
            starved.insert(count.event);
        }
    }
    return starved;
}

// Finds out by trying, since only the kernel knows the constraints and what the NMI watchdog holds.
class PassProbe {
public:
    explicit PassProbe(const CounterHost& host) : host_(host) {}

    // What is starved even then gains nothing from a pass of its own.
    void try_alone(const std::string& event) {
        system_events_[event] = system_events_beside({event}, host_);
        hopeless_.merge(starved({event}).value_or(std::set{event}));
    }

    bool fits(Events pass, const std::string& event) const {
        pass.push_back(event);
        const std::optional<std::set<std::string>> found = starved(pass);
        return found && std::ranges::includes(hopeless_, *found);
    }

private:
    // In one group with the defaults, which a worker holds open, so that the kernel checks the kinds of core
    // that this thread is not on too. Empty when a PMU needs two groups.
    std::optional<std::set<std::string>> starved(const Events& events) const {
        Events by_perf = default_events();
        std::ranges::copy_if(default_system_events(), std::back_inserter(by_perf),
                             [&](const std::string& system) {
                                 return std::ranges::all_of(events, [&](const std::string& event) {
                                     return std::ranges::count(system_events_.at(event), system) > 0;
                                 });
                             });
        std::ranges::copy(read_by(Reader::perf, events), std::back_inserter(by_perf));
        const auto perf = std::make_shared<PerfCounters>(by_perf, std::nullopt, host_);
        InstrumentStack stack;
        stack.add(perf);
        stack.add(open_counters(read_by(Reader::papi, events), {}, host_));
        return perf->overflowed() ? std::nullopt : std::optional(starved_events(stack));
    }

    const CounterHost& host_;
    std::set<std::string> hopeless_;
    std::map<std::string, Events> system_events_;  // those that each event leaves room for
};

}  // namespace

const Events& default_events() {
    static const Events events{"task-clock",  "context-switches", "cpu-migrations",
                               "page-faults", "cycles",           "instructions"};
    return events;
}

const Events& default_system_events() {
    static const Events events{"memory-read", "memory-write", "package-energy"};
    return events;
}

Events system_events_beside(const Events& named, const CounterHost& host) {
    Events beside = default_system_events();
    std::erase_if(beside, [&](const std::string& event) { return std::ranges::count(named, event) > 0; });
    Events together = beside;
    std::ranges::copy(read_by(Reader::perf, named), std::back_inserter(together));
    if (!named.empty() && PerfCounters(together, std::nullopt, host).overflowed()) {
        std::erase(beside, "memory-read");
        std::erase(beside, "memory-write");
    }
    return beside;
}

Events split_events(const std::string& text) {
    Events events(1);
    bool inside_terms = false;
    for (const char letter : text) {
        inside_terms = inside_terms != (letter == '/');
        if (letter == ',' && !inside_terms) {
            events.emplace_back();
        } else if (letter != ' ') {
            events.back() += letter;
        }
    }
    return events;
}

void check_event_names(const Events& events, const CounterHost& host) {
    if (events.size() > most_events) {
        throw Error(fmt::format("count {} events", events.size()),
                    fmt::format("the limit is {}", most_events), "Divide them over several runs.");
    }
    const EventCatalogue catalogue(host.root);
    for (const std::string& event : events) {
        check_event_name(event, catalogue);
    }
}

Events named_events(const std::vector<std::string>& options) {
    Events events;
    std::set<std::string> seen;
    for (const std::string& text : options) {
        std::ranges::copy_if(split_events(text), std::back_inserter(events),
                             [&](const std::string& event) { return seen.insert(event).second; });
    }
    check_event_names(events);
    return events;
}

std::vector<Events> plan_passes(const Events& events, const CounterHost& host) {
    std::vector<Events> passes;
    PassProbe probe(host);
    for (const Reader reader : {Reader::perf, Reader::papi}) {
        for (const std::string& event : read_by(reader, events)) {
            probe.try_alone(event);
            const auto pass =
                std::ranges::find_if(passes, [&](const Events& tried) { return probe.fits(tried, event); });
            (pass == passes.end() ? passes.emplace_back() : *pass).push_back(event);
        }
    }
    if (Events on_gpu = read_by(Reader::cupti, events); !on_gpu.empty()) {
        passes.push_back(std::move(on_gpu));
    }
    return passes;
}

std::unique_ptr<Instrument> open_counters(const Events& events, const CounterTarget& target,
                                          const CounterHost& host) {
    auto stack = std::make_unique<InstrumentStack>();
    if (const Events on_gpu = read_by(Reader::cupti, events); !on_gpu.empty()) {
        stack->add(open_gpu_counters(on_gpu, target.device));
    }
    if (const Events by_papi = read_by(Reader::papi, events); !by_papi.empty()) {
        stack->add(open_papi_counters(by_papi, target.command, host.root));
    }
    if (const Events by_perf = read_by(Reader::perf, events); !by_perf.empty()) {
        stack->add(std::make_shared<PerfCounters>(by_perf, target.command, host));
    }
    return stack;
}

}  // namespace tickproof
