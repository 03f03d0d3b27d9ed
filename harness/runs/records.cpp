#include "runs/records.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "model/workloads.hpp"
#include "runs/json.hpp"

namespace tickproof::json {
namespace {

using Cell = std::optional<std::uint64_t>;

struct Column {
    std::string name;
    std::function<Cell(const Sample&)> get;
    std::function<void(Sample&, std::uint64_t)> set;
    bool required = false;
};

template <typename T>
Column plain_column(std::string name, T Sample::*member) {
    return {std::move(name),
            [member](const Sample& sample) { return static_cast<std::uint64_t>(sample.*member); },
            [member](Sample& sample, std::uint64_t value) { sample.*member = static_cast<T>(value); }, true};
}

// A column that is null wherever the sample lacks the part that holds it.
template <typename Part, typename Access>
Column part_column(std::string name, std::optional<Part> Sample::*member, Access access) {
    return {std::move(name),
            [=](const Sample& sample) {
                return sample.*member ? Cell(std::invoke(access, *(sample.*member))) : Cell();
            },
            [=](Sample& sample, std::uint64_t value) {
                auto& target =
                    std::invoke(access, sample.*member ? *(sample.*member) : (sample.*member).emplace());
                target = static_cast<std::remove_reference_t<decltype(target)>>(value);
            }};
}

const std::vector<Column>& sample_columns() {
    static const std::vector<Column> columns = [] {
        std::vector<Column> list{plain_column("arm", &Sample::variant),
                                 plain_column("batch", &Sample::batch),
                                 plain_column("queue", &Sample::queue),
                                 plain_column("host_begin_ns", &Sample::host_begin_ns),
                                 plain_column("host_enqueued_ns", &Sample::host_enqueued_ns),
                                 plain_column("host_end_ns", &Sample::host_end_ns),
                                 part_column("status", &Sample::stamps, &Stamps::status),
                                 part_column("own_begin", &Sample::own_clock, &OwnClock::begin),
                                 part_column("own_end", &Sample::own_clock, &OwnClock::end),
                                 part_column("duration_ns", &Sample::duration_ns, std::identity())};
        for (const Stamp stamp : all_stamps) {
            list.push_back(part_column(
                std::string(name_of(stamp)),
                &Sample::stamps, [stamp](auto& stamps) -> auto& { return stamps[stamp]; }));
        }
        return list;
    }();
    return columns;
}

void read_column(const Column& column, std::span<const Value> entries, std::vector<Sample>& samples) {
    expect(entries.size() == samples.size(), "columns of one length");
    std::uint64_t value = 0;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        if (column.required || !entries[index].IsNull()) {
            value += static_cast<std::uint64_t>(decode<std::int64_t>(entries[index]));
            column.set(samples[index], value);
        }
    }
}

// In format 1, a workload file's job may lack its point, which is then its first variant's size.
void migrate_point(Job& job, Plan& plan) {
    auto user = job.workload.as<workload::UserKernel>();
    if (job.workload.lists.contains("sizes") && !job.timing.variants.empty()) {
        user.point = std::to_string(job.timing.variants.front().size);
        user.axes = {"size"};
        user.values = {user.point};
        job.workload = user;
        plan.workloads = {user.full_path};
    }
}

// Format 1 may hold these facts in other places: the runner's settings among a workload's parameters, a
// variant's kind in its size, and the interleaving in a notice.
void migrate(Manifest& manifest) {
    manifest.plan.interleaved |= std::ranges::count(manifest.notices, interleaved_notice) > 0;
    for (Job& job : manifest.jobs) {
        const auto take = [&](const char* key) {
            const auto entry = job.workload.numbers.extract(key);
            return entry ? entry.mapped() : 0;
        };
        job.uncounted |= take("uncounted") != 0;
        job.fixed_inputs |= take("fixed_inputs") != 0;
        job.timing.queued_ns += take("queued_ns");
        job.timing.finish_queue |= job.workload.texts.erase("wait") > 0;
        if (job.workload.is<workload::Chain>()) {
            job.workload.texts.erase("kernel");  // a suite's own note, which would be taken for its form
        }
        const bool markers = take("markers") != 0;
        for (Variant& variant : job.timing.variants) {
            if (markers && variant.size == 0) {
                variant.kind = VariantKind::marker;
            } else if (variant.size == -1) {
                variant = {.kind = VariantKind::reference};
            }
        }
        if (job.workload.is<workload::UserKernel>()) {
            migrate_point(job, manifest.plan);
        }
    }
}

}  // namespace

// Samples are stored by column, each entry as its difference from the entry before, modulo 2^64.
// That is exact, and a third of the size.
template <>
struct Codec<std::vector<Sample>> {
    static Value encode(const std::vector<Sample>& samples) {
        FieldWriter columns;
        for (const Column& column : sample_columns()) {
            Value entries(rapidjson::kArrayType);
            Cell previous;
            for (const Sample& sample : samples) {
                const Cell cell = column.get(sample);
                entries.PushBack(cell ? Value(elapsed(previous.value_or(0), *cell)) : Value(), allocator);
                previous = cell ? cell : previous;
            }
            if (previous) {
                columns.add(column.name, std::move(entries));
            }
        }
        return std::move(columns.object);
    }

    static std::vector<Sample> decode(const Value& columns) {
        expect(columns.IsObject(), "an object");
        std::vector<Sample> samples(items(member(columns, "arm")).size());
        for (const Column& column : sample_columns()) {
            if (const Value& entries = member(columns, column.name.c_str());
                column.required || !entries.IsNull()) {
                expect(entries.IsArray(), "columns of one length");
                read_column(column, items(entries), samples);
            }
        }
        return samples;
    }
};

template <typename V>
void fields(V& v, Variant& variant) {
    v("size", variant.size);
    v("profiling", variant.profiling);
    v.optional("idle_ns", variant.idle_ns);
    v.defaulted("kind", variant.kind, VariantKind::work);
}

template <typename V>
void fields(V& v, Timing& timing) {
    v("arms", timing.variants);
    v("mode", timing.mode);
    v("depth", timing.depth);
    v("shuffled", timing.shuffled);
    v("warmup_blocks", timing.warmup_blocks);
    v("blocks", timing.blocks);
    v("min_blocks", timing.min_blocks);
    v.optional("budget_ns", timing.budget_ns);
    v.optional("patience_ns", timing.patience_ns);
    v.optional("context_age_ns", timing.context_age_ns);
    v.optional("finish_queue", timing.finish_queue);
    v.optional("queued_ns", timing.queued_ns);
    v.defaulted("method", timing.method, TimingMethod::events);
    v.defaulted("graph_launches", timing.graph_launches, 1);
}

template <typename V>
void fields(V& v, Neighbour& neighbour) {
    v("cpu", neighbour.cpu);
    v("work", neighbour.work);
}

template <typename V>
void fields(V& v, Placement& placement) {
    v.optional("cpu", placement.cpu);
    v.optional("memory_node", placement.memory_node);
    v.optional("neighbours", placement.neighbours);
}

template <typename V>
void fields(V& v, Cpu& cpu) {
    v("id", cpu.id);
    v("core", cpu.core);
    v("socket", cpu.socket);
    v("node", cpu.node);
    v("kind", cpu.kind);
}

template <typename V>
void fields(V& v, Topology& topology) {
    v.optional("cpus", topology.cpus);
    v.optional("cache_bytes", topology.cache_bytes);
    v.optional("device_node", topology.device_node);
    v.optional("interrupt_cpus", topology.interrupt_cpus);
}

template <typename V>
void fields(V& v, Load& load) {
    v("cpus", load.cpus);
    v("wall_ns", load.wall_ns);
    v("idle_ns", load.idle_ns);
    v("steal_ns", load.steal_ns);
    v("own_ns", load.own_ns);
    v("involuntary_switches", load.involuntary_switches);
    v.optional("other_gpu_processes", load.other_gpu_processes);
    v.optional("throttled_ns", load.throttled_ns);
    v.optional("other_gpu_share", load.other_gpu_share);
    v.optional("gpu_partly_seen", load.gpu_partly_seen);
}

template <typename V>
void fields(V& v, Job& job) {
    v("suite", job.suite);
    v("name", job.name);
    v("workload", job.workload.name);
    v("round", job.round);
    v("processes", job.processes);
    v("timing", job.timing);
    v.optional("numbers", job.workload.numbers);
    v.optional("texts", job.workload.texts);
    v.optional("lists", job.workload.lists);
    v.optional("block", job.block);
    v.optional("placement", job.placement);
    v.optional("events", job.events);
    v.optional("counting_pass", job.counting_pass);
    v.optional("own_process", job.own_process);
    v.optional("cold_caches", job.cold_caches);
    v.optional("uncounted", job.uncounted);
    v.optional("fixed_inputs", job.fixed_inputs);
    v.optional("slow_to_build", job.slow_to_build);
}

template <typename V>
void fields(V& v, Count& count) {
    v("event", count.event);
    v("raw", count.raw);
    v.optional("enabled_ns", count.enabled_ns);
    v.optional("running_ns", count.running_ns);
    v.optional("reason", count.reason);
    v.optional("remedy", count.remedy);
    v("scope", count.scope);
    v.optional("obstacle", count.obstacle);
    v.defaulted("reader", count.reader, Reader::perf);
    v.optional("window", count.window);
    v.optional("instance", count.instance);
    v.optional("socket", count.socket);
    v.optional("one_core_type", count.one_core_type);
    v.defaulted("scale", count.scale, 1.0);
    v.optional("unit", count.unit);
    v.optional("snapshot", count.snapshot);
}

template <typename V>
void fields(V& v, Telemetry& reading) {
    v("time_ns", reading.time_ns);
    v.optional("clock_mhz", reading.clock_mhz);
    v.optional("power_mw", reading.power_mw);
    v.optional("energy_mj", reading.energy_mj);
    v.optional("temperature_mc", reading.temperature_mc);
    v.optional("throttles", reading.throttles);
}

template <typename V>
void fields(V& v, TimerBracket& bracket) {
    v("before", bracket.before);
    v("after", bracket.after);
}

template <typename V>
void fields(V& v, Trial& trial) {
    v("job", trial.job);
    v("process", trial.process);
    v("status", trial.status);
    v("begin_ns", trial.begin_ns);
    v("end_ns", trial.end_ns);
    v.optional("message", trial.message);
    v.optional("output", trial.output);
    v.optional("limit", trial.limit);
    v.optional("silence_s", trial.silence_s);
    v.optional("context_age_ns", trial.context_age_ns);
    v.optional("warmup_samples", trial.warmup_samples);
    v.optional("samples", trial.samples);
    v.optional("work", trial.work);
    v.optional("device_timer", trial.device_timer);
    v.optional("series", trial.series);
    v.optional("labels", trial.labels);
    v.optional("counts", trial.counts);
    v.optional("telemetry", trial.telemetry);
    v.optional("load", trial.load);
    v.optional("remedy", trial.remedy);
}

template <typename V>
void fields(V& v, Capabilities& capabilities) {
    v("stamps", capabilities.stamps);
    v("map", capabilities.map);
    v("untimed_queue", capabilities.untimed_queue);
}

template <typename V>
void fields(V& v, Device& device) {
    v("platform_index", device.platform_index);
    v("device_index", device.device_index);
    v("kind", device.kind);
    v("name", device.name);
    v("vendor", device.vendor);
    v("platform", device.platform);
    v("version", device.version);
    v("driver_version", device.driver_version);
    v("library", device.library);
    v.optional("pci_address", device.pci_address);
    v.optional("uuid", device.uuid);
    v("newest_c", device.newest_c);
    v.optional("kernel_clock", device.kernel_clock);
    v("compute_units", device.compute_units);
    v("memory_bytes", device.memory_bytes);
    v("max_buffer_bytes", device.max_buffer_bytes);
    v("claimed_tick_ns", device.claimed_tick_ns);
    v.defaulted("api", device.api, Device{}.api);
    v.defaulted("capabilities", device.capabilities, Capabilities{});
}

template <typename V>
void fields(V& v, Inventory& inventory) {
    v("devices", inventory.devices);
    v("empty_platforms", inventory.empty_platforms);
    v("loader", inventory.loader);
    v("libraries", inventory.libraries);
    v("interrupt_cpus", inventory.interrupt_cpus);
    v("build_s", inventory.build_s);
    v("ignored_layers", inventory.ignored_layers);
    v("requested_library", inventory.requested_library);
    v("requested_failure", inventory.requested_failure);
    v("failure", inventory.failure);
    v("remedy", inventory.remedy);
}

template <typename V>
void fields(V& v, CardState& card) {
    v.optional("corrected_errors", card.corrected_errors);
    v.optional("uncorrected_errors", card.uncorrected_errors);
    v.optional("retired_pages", card.retired_pages);
    v.optional("remapped_rows", card.remapped_rows);
    v.optional("repair_pending", card.repair_pending);
    v.optional("repair_failed", card.repair_failed);
    v("mig", card.mig);
    v.optional("confidential", card.confidential);
}

template <typename V>
void fields(V& v, WorkerRequest& request) {
    v("job", request.job);
    v("device", request.device);
    v("seed", request.seed);
    v("requested_library", request.requested_library);
    v.optional("api", request.api);
    v.optional("card_state", request.card_state);
}

template <typename V>
void fields(V& v, Library& library) {
    v("path", library.path);
    v("sha256", library.sha256);
}

template <typename V>
void fields(V& v, Plan& plan) {
    v("profile", plan.profile);
    v("suites", plan.suites);
    v("suites_named", plan.suites_named);
    v.optional("events", plan.events);
    v.optional("commands", plan.commands);
    v("seed", plan.seed);
    v("deadline_s", plan.deadline_s);
    v.optional("interleaved", plan.interleaved);
    v.optional("warmups", plan.warmups);
    v.optional("prepare", plan.prepare);
    v.optional("workloads", plan.workloads);
    v.optional("versus", plan.versus);
    v.optional("precision", plan.precision);
    v.optional("precision_time_s", plan.precision_time_s);
}

template <typename V>
void fields(V& v, Manifest& manifest) {
    v("tickproof", manifest.version);
    v("started", manifest.started);
    v("duration_s", manifest.duration_s);
    v("complete", manifest.complete);
    v("trials", manifest.trials);
    v.optional("notices", manifest.notices);
    v("plan", manifest.plan);
    v("machine", manifest.machine);
    if (manifest.plan.commands.empty()) {
        v("device", manifest.device);
        v("loader", manifest.loader);
        v("libraries", manifest.libraries);
    }
    v("jobs", manifest.jobs);
    v.optional("topology", manifest.topology);
    v.optional("card_before", manifest.card_before);
    v.optional("card_after", manifest.card_after);
    if constexpr (std::is_same_v<V, FieldReader>) {
        migrate(manifest);
    }
}

Value encode_manifest(const Manifest& manifest) {
    return encode(manifest);
}

Manifest decode_manifest(const Value& value) {
    return decode<Manifest>(value);
}

}  // namespace tickproof::json

namespace tickproof {

template <typename Record>
std::string to_line(const Record& record) {
    return json::print(json::encode(record), json::Layout::line) + "\n";
}

template <typename Record>
Record from_line(std::string_view line) {
    return json::decode<Record>(json::parse(line));
}

template std::string to_line(const WorkerRequest&);
template std::string to_line(const Inventory&);
template std::string to_line(const Trial&);
template std::string to_line(const std::optional<CardState>&);
template std::optional<CardState> from_line(std::string_view);
template WorkerRequest from_line(std::string_view);
template Inventory from_line(std::string_view);
template Trial from_line(std::string_view);

std::string manifest_text(const Manifest& manifest) {
    json::FieldWriter document{json::encode(manifest)};
    document("format", format_version);
    return json::print(document.object, json::Layout::pretty) + "\n";
}

Manifest parse_manifest(std::string_view text) {
    return json::decode<Manifest>(json::parse_document(text, "tickproof", "manifest"));
}

}  // namespace tickproof
