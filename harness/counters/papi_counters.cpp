#include "counters/papi_counters.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <papi.h>
#include <unistd.h>

#include <algorithm>
#include <list>

#include "counters/instrument.hpp"
#include "counters/perf/libpfm.hpp"
#include "counters/perf/pmus.hpp"
#include "system/affinity.hpp"
#include "system/libraries.hpp"
#include "system/time.hpp"

namespace tickproof {
namespace {

constexpr std::string_view papi_native_prefix = "papi:";
constexpr int core_component = 0;

// It is never shut down, because that would end libpfm4 for the perf reader too.
class Papi {
public:
    Papi() {
        initialise_libpfm();
        if (const int version =
                library_.find<decltype(PAPI_library_init)>("PAPI_library_init")(PAPI_VER_CURRENT);
            version != PAPI_VER_CURRENT) {
            throw Unsupported(fmt::format("PAPI_library_init gave {}", version));
        }
    }

private:
    SharedLibrary library_{TICKPROOF_PAPI_LIBRARY};

public:
#define TICKPROOF_PAPI_CALL(name) \
    decltype(PAPI_##name)* const name = library_.find<decltype(PAPI_##name)>("PAPI_" #name)
    TICKPROOF_PAPI_CALL(add_named_event);
    TICKPROOF_PAPI_CALL(assign_eventset_component);
    TICKPROOF_PAPI_CALL(attach);
    TICKPROOF_PAPI_CALL(cleanup_eventset);
    TICKPROOF_PAPI_CALL(create_eventset);
    TICKPROOF_PAPI_CALL(destroy_eventset);
    TICKPROOF_PAPI_CALL(enum_event);
    TICKPROOF_PAPI_CALL(event_code_to_name);
    TICKPROOF_PAPI_CALL(get_component_info);
    TICKPROOF_PAPI_CALL(read);
    TICKPROOF_PAPI_CALL(set_opt);
    TICKPROOF_PAPI_CALL(start);
    TICKPROOF_PAPI_CALL(stop);
    TICKPROOF_PAPI_CALL(strerror);
#undef TICKPROOF_PAPI_CALL
};

const Papi& papi() {
    try {
        static const Papi loaded;
        return loaded;
    } catch (const Unsupported& failure) {
        throw Refusal(Obstacle::library, fmt::format("PAPI cannot be loaded: {}.", failure.what()),
                      "Install the PAPI that tickproof was built with (Debian: libpapi-dev).");
    }
}

Refusal papi_refusal(int status) {
    const std::string reason = fmt::format("PAPI answered: {}.", papi().strerror(status));
    switch (status) {
        case PAPI_EPERM:
            return {Obstacle::permission, reason, "Lower kernel.perf_event_paranoid to 1."};
        case PAPI_ECNFLCT:
        case PAPI_ECOUNT:
            return {Obstacle::hardware, reason, "Count fewer events at once."};
        default:
            return {Obstacle::library, reason, "See what `papi_avail` lists, or use the event's perf name."};
    }
}

void check_papi(int status) {
    if (status != PAPI_OK) {
        throw papi_refusal(status);
    }
}

// Initialising succeeds even when the component that counts has given up.
void require_core_component() {
    const PAPI_component_info_t* const component = papi().get_component_info(core_component);
    if (component->disabled == 0) {
        return;
    }
    const std::string reason = fmt::format(
        "PAPI has disabled its CPU component: {}.",
        boost::trim_right_copy_if(std::string(component->disabled_reason), boost::is_any_of(". \n")));
    if (boost::contains(reason, "paranoid")) {
        throw Refusal(Obstacle::permission, reason, "Lower kernel.perf_event_paranoid to 2 or less.");
    }
    throw Refusal(Obstacle::library, reason,
                  "Use the event's perf name, or a PAPI and libpfm4 that know this CPU.");
}

// PAPI does not tell how long a counter ran, so time on another kind of core would pass for a low count.
void require_one_kind_of_core(const std::filesystem::path& root) {
    if (pmus_called(read_pmus(root), "cpu").size() > 1) {
        throw Refusal(Obstacle::library, "PAPI may count on only one of this CPU's kinds of core.",
                      "Use the event's perf name, which counts on all.");
    }
}

// PAPI's events on one thread, and on those that it starts.
class PapiEventSet {
public:
    PapiEventSet() { check_papi(papi_.create_eventset(&handle_)); }
    PapiEventSet(const PapiEventSet&) = delete;
    PapiEventSet& operator=(const PapiEventSet&) = delete;
    ~PapiEventSet() {
        if (running_) {
            papi_.stop(handle_, after_.data());
        }
        papi_.cleanup_eventset(handle_);
        papi_.destroy_eventset(&handle_);
    }

    void follow(pid_t thread) {
        check_papi(papi_.assign_eventset_component(handle_, core_component));
        PAPI_option_t option{};
        option.inherit = {.eventset = handle_, .inherit = PAPI_INHERIT_ALL};
        check_papi(papi_.set_opt(PAPI_INHERIT, &option));
        // Only an attached set may run beside others on the calling thread.
        check_papi(papi_.attach(handle_, thread));
    }

    int add(const std::string& event) {
        const std::string name = papi_native_name(event).value_or(boost::to_upper_copy(event));
        const int status = papi_.add_named_event(handle_, name.c_str());
        if (status == PAPI_OK) {
            before_.push_back(0);
            after_.push_back(0);
        }
        return status;
    }

    void run() {
        check_papi(papi_.start(handle_));
        running_ = true;
    }

    void read_before() { status_ = papi_.read(handle_, before_.data()); }
    void read_after() { status_ = std::min(status_, papi_.read(handle_, after_.data())); }

    std::int64_t change(std::size_t index) const {
        check_papi(status_);
        return after_[index] - before_[index];
    }

private:
    const Papi& papi_ = papi();
    int handle_ = PAPI_NULL;
    bool running_ = false;
    int status_ = PAPI_OK;  // errors are negative
    std::vector<long long> before_;
    std::vector<long long> after_;
};

class PapiCounters final : public Instrument {
public:
    PapiCounters(const std::vector<std::string>& events, std::optional<pid_t> command,
                 const std::filesystem::path& root) {
        for (const std::string& event : events) {
            // PAPI counts user space unless a native name says otherwise.
            const Scope scope = boost::icontains(event, ":k=1") ? Scope::all : Scope::user;
            blanks_.push_back({.event = event, .scope = scope, .reader = Reader::papi});
        }
        try {
            require_one_kind_of_core(root);
            require_core_component();
            for (const pid_t thread : command ? std::vector{*command} : own_threads("/")) {
                open_set(thread);
            }
        } catch (const Refusal& refusal) {
            sets_.clear();
            for (Count& blank : blanks_) {
                blank = blank.obstacle ? blank : refusal.applied_to(blank);
            }
        }
    }

    void start() override {
        frozen_ = false;
        begin_ns_ = host_now_ns();
        std::ranges::for_each(sets_, &PapiEventSet::read_before);
    }

    void freeze() override {
        std::for_each(sets_.rbegin(), sets_.rend(), std::mem_fn(&PapiEventSet::read_after));
        window_ns_ = host_now_ns() - begin_ns_;
        frozen_ = true;
    }

    void stop(Trial& trial) override {
        if (!frozen_) {
            freeze();
        }
        std::size_t index = 0;
        for (const Count& blank : blanks_) {
            trial.counts.push_back(blank.obstacle ? blank : reading_of(blank, index++));
        }
    }

private:
    // The first set finds out which events PAPI takes. The calling thread's comes last, to be innermost.
    void open_set(pid_t thread) {
        const bool first = sets_.empty();
        PapiEventSet& set = thread == gettid() ? sets_.emplace_back() : sets_.emplace_front();
        set.follow(thread);
        for (Count& blank : blanks_) {
            const int status = blank.obstacle ? PAPI_OK : set.add(blank.event);
            if (status != PAPI_OK && first) {
                blank = papi_refusal(status).applied_to(blank);
            } else {
                check_papi(status);
            }
        }
        set.run();
    }

    Count reading_of(Count count, std::size_t index) const {
        // PAPI pins its counters, so they run all the time or fail to be read.
        count.enabled_ns = count.running_ns = window_ns_;
        try {
            for (const PapiEventSet& set : sets_) {
                count.raw = count.raw.value_or(0) + set.change(index);
            }
        } catch (const Refusal& refusal) {
            return refusal.applied_to(count);
        }
        return count;
    }

    std::vector<Count> blanks_;
    std::list<PapiEventSet> sets_;
    std::int64_t begin_ns_ = 0;
    std::int64_t window_ns_ = 0;
    bool frozen_ = false;
};

}  // namespace

bool is_papi_event(const std::string& event) {
    return boost::istarts_with(event, "papi_") || papi_native_name(event);
}

std::optional<std::string> papi_native_name(const std::string& event) {
    return boost::istarts_with(event, papi_native_prefix)
               ? std::optional(event.substr(papi_native_prefix.size()))
               : std::nullopt;
}

std::vector<std::string> papi_presets() {
    std::vector<std::string> names;
    try {
        for (int code = PAPI_PRESET_MASK, status = PAPI_OK; status == PAPI_OK;
             status = papi().enum_event(&code, PAPI_ENUM_EVENTS)) {
            std::array<char, PAPI_MAX_STR_LEN> name{};
            if (papi().event_code_to_name(code, name.data()) == PAPI_OK) {
                names.emplace_back(name.data());
            }
        }
    } catch (const Refusal&) {
        return {};
    }
    return names;
}

std::unique_ptr<Instrument> open_papi_counters(const std::vector<std::string>& events,
                                               std::optional<pid_t> command,
                                               const std::filesystem::path& root) {
    return std::make_unique<PapiCounters>(events, command, root);
}

}  // namespace tickproof
