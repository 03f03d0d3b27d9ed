#pragma once

// Machines with PMUs, as sysfs shows them and as perf_event_open answers:
//     FakeMachine machine(FakeCpu::ice_lake);
//     const auto counters = open_counters({"memory-read"}, {}, machine.host());
//     counters->start();
//     machine.perf.advance(millisecond, [](const FakePerf::Counter&) { return 1000; });
//     counters->stop(trial);

#include <fmt/format.h>

#include <map>
#include <string>

#include "support/fake_perf.hpp"
#include "support/fake_root.hpp"

namespace tickproof {

// The Intel servers and Zen 4 have two sockets; `guest` has no hardware PMU.
enum class FakeCpu {
    guest,
    skylake,
    cascade_lake,
    ice_lake,
    sapphire_rapids,
    xeon_max,
    granite_rapids,
    granite_rapids_2025,  // this and the next under a kernel that lists one scheduler's CAS counts
    sierra_forest_2025,
    zen4,
    hybrid,
    arm,
    big_little
};

class FakeMachine {
public:
    static constexpr int second_socket_cpu = 24;

    explicit FakeMachine(FakeCpu cpu) {
        root.write("sys/devices/system/cpu/cpu0/topology/physical_package_id", "0");
        root.write("sys/devices/system/cpu/cpu8/topology/physical_package_id", "0");
        root.write("sys/devices/system/cpu/cpu24/topology/physical_package_id", "1");
        root.write("sys/devices/system/cpu/cpu32/topology/physical_package_id", "1");
        root.write("sys/bus/event_source/devices/software/type", "1");
        add_pmu("msr", 8, {{"format/event", "config:0-63"}, {"events/tsc", "event=0x00"}});
        perf.without_scopes.insert(type_of("msr"));
        switch (cpu) {
            case FakeCpu::guest:
                break;
            case FakeCpu::skylake:
                add_intel_server(0x55, 4, "skylake", 6, "config:8-15");
                break;
            case FakeCpu::cascade_lake:
                add_intel_server(0x55, 7, "skylake", 6, "config:8-15");
                break;
            case FakeCpu::ice_lake:
                add_intel_server(0x6a, 6, "icelake", 8, "config:8-15,32-39");
                break;
            case FakeCpu::sapphire_rapids:
                add_intel_server(0x8f, 8, "sapphire_rapids", 8, "config:8-15,32-55");
                break;
            case FakeCpu::xeon_max:
                add_intel_server(0x8f, 8, "sapphire_rapids", 8, "config:8-15,32-55");
                describe_cpu("GenuineIntel", 6, 0x8f, 8, "Intel(R) Xeon(R) CPU Max 9480");
                add_boxes("uncore_type_14", 4, {{"cpumask", "0,24"}, {"format/umask", "config:8-15"}});
                break;
            case FakeCpu::granite_rapids:
                add_xeon6(0xad, "granite_rapids",
                          {{"cas_count_read_sch0", "event=0x05,umask=0xcf"},
                           {"cas_count_read_sch1", "event=0x06,umask=0xcf"},
                           {"cas_count_write_sch0", "event=0x05,umask=0xf0"},
                           {"cas_count_write_sch1", "event=0x06,umask=0xf0"}});
                break;
            case FakeCpu::granite_rapids_2025:
                add_xeon6(0xad, "granite_rapids", first_scheduler());
                break;
            case FakeCpu::sierra_forest_2025:
                add_xeon6(0xaf, "crestmont", first_scheduler());
                break;
            case FakeCpu::arm:
                add_arm_cores("armv8_pmuv3_0", "0-7");
                add_pmu(
                    "arm_cmn_0", 4,
                    {{"cpumask", "0"}, {"format/port", "config:8-15"}, {"events/flits", "event=0x2,port=?"}});
                break;
            case FakeCpu::big_little:
                add_arm_cores("armv8_cortex_a55", "0-3");
                add_arm_cores("armv8_cortex_a76", "4-7");
                run_on({{"armv8_cortex_a55", 0}, {"armv8_cortex_a76", 1}});
                break;
            case FakeCpu::zen4:
                add_zen4();
                break;
            case FakeCpu::hybrid:
                add_hybrid();
                break;
        }
    }

    CounterHost host() { return {perf, root.path()}; }
    std::uint32_t type_of(const std::string& pmu) const { return types_.at(pmu); }

    void set_paranoid(int level) {
        perf.paranoid = level;
        root.write("proc/sys/kernel/perf_event_paranoid", std::to_string(level));
    }

    // How the task divides its time between the kinds of core.
    void run_on(const std::map<std::string, double>& shares) {
        for (const auto& [pmu, share] : shares) {
            perf.residency[type_of(pmu)] = share;
        }
    }

    // The PMU stays listed, with no CPUs.
    void take_offline(const std::string& pmu) {
        write_pmu_file(pmu, "cpus", "");
        perf.without_cpus.insert(type_of(pmu));
    }

    void write_pmu_file(const std::string& pmu, const std::string& file, const std::string& text) const {
        root.write(fmt::format("sys/bus/event_source/devices/{}/{}", pmu, file), text);
    }

    void remove_pmu(const std::string& pmu) const {
        std::filesystem::remove_all(root.path() / "sys/bus/event_source/devices" / pmu);
    }

    FakePerf perf;
    FakeRoot root;

private:
    using Files = std::map<std::string, std::string>;

    void add_pmu(const std::string& name, int slots, Files files) {
        const std::uint32_t type =
            name == "cpu" || name == "cpu_core" ? std::uint32_t{PERF_TYPE_RAW} : next_type_++;
        types_[name] = type;
        perf.slots[type] = slots;
        if (files.contains("cpumask")) {
            perf.without_scopes.insert(type);
        }
        files.insert({{"type", std::to_string(type)}, {"format/event", "config:0-7"}});
        for (const auto& [file, text] : files) {
            write_pmu_file(name, file, text);
        }
    }

    void add_boxes(const std::string& family, int boxes, const Files& files) {
        for (int box = 0; box < boxes; ++box) {
            add_pmu(fmt::format("{}_{}", family, box), 4, files);
        }
    }

    void describe_cpu(const std::string& vendor, int family, int model, int stepping,
                      const std::string& name = "A CPU") {
        root.write(
            "proc/cpuinfo",
            fmt::format("vendor_id\t: {}\ncpu family\t: {}\nmodel\t\t: {}\nmodel name\t: {}\nstepping\t: {}",
                        vendor, family, model, name, stepping));
    }

    void add_power(const std::string& cpumask) {
        add_pmu("power", 8,
                {{"cpumask", cpumask},
                 {"events/energy-pkg", "event=0x02"},
                 {"events/energy-pkg.scale", "2.3283064365386962890625e-10"},
                 {"events/energy-pkg.unit", "Joules"}});
    }

    static Files with_traffic_events(Files files, const Files& events) {
        for (const auto& [name, terms] : events) {
            files["events/" + name] = terms;
            files["events/" + name + ".scale"] = "6.103515625e-5";
            files["events/" + name + ".unit"] = "MiB";
        }
        return files;
    }

    static Files intel_core(const std::string& generation) {
        return {{"caps/pmu_name", generation},   {"format/umask", "config:8-15"},
                {"format/edge", "config:18"},    {"format/cmask", "config:24-31"},
                {"events/cycles", "event=0x3c"}, {"format/offcore_rsp", "config1:0-63"}};
    }

    void add_intel_server(int model, int stepping, const std::string& generation, int channels,
                          const std::string& mesh_umask) {
        describe_cpu("GenuineIntel", 6, model, stepping);
        add_pmu("cpu", 6, intel_core(generation));
        add_power("0,24");
        const Files box{{"cpumask", "0,24"}, {"format/umask", "config:8-15"}};
        const std::map<int, std::pair<std::string, std::string>> cas_by_model{
            {0x55, {"event=0x04,umask=0x03", "event=0x04,umask=0x0c"}},
            {0x6a, {"event=0x04,umask=0x0f", "event=0x04,umask=0x30"}},
            {0x8f, {"event=0x05,umask=0xcf", "event=0x05,umask=0xf0"}}};
        const auto& [reads, writes] = cas_by_model.at(model);
        add_boxes("uncore_imc", channels,
                  with_traffic_events(box, {{"cas_count_read", reads}, {"cas_count_write", writes}}));
        add_boxes("uncore_imc_free_running", 2,
                  with_traffic_events(box, {{"read", "event=0xff,umask=0x20"}}));
        add_boxes("uncore_m2m", 2, {{"cpumask", "0,24"}, {"format/umask", mesh_umask}});
        add_boxes("uncore_upi", 3, box);
        add_boxes("uncore_cha", 3, {{"cpumask", "0,24"}, {"format/umask", mesh_umask}});
    }

    static Files first_scheduler() {
        return {{"cas_count_read", "event=0x05,umask=0xcf"}, {"cas_count_write", "event=0x05,umask=0xf0"}};
    }

    void add_xeon6(int model, const std::string& generation, const Files& cas_events) {
        describe_cpu("GenuineIntel", 6, model, 1);
        add_pmu("cpu", 6, intel_core(generation));
        add_boxes("uncore_imc", 2,
                  with_traffic_events({{"cpumask", "0,24"}, {"format/umask", "config:8-15"}}, cas_events));
    }

    // No Arm PMU has the type PERF_TYPE_RAW, and each lists only the events that its cores implement.
    void add_arm_cores(const std::string& name, const std::string& cpus) {
        root.write("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8");
        remove_pmu("msr");
        add_pmu(name, 6,
                {{"cpus", cpus},
                 {"format/event", "config:0-15"},
                 {"events/cpu_cycles", "event=0x0011"},
                 {"events/inst_retired", "event=0x0008"},
                 {"events/br_retired", "event=0x0021"},
                 {"events/l1d_cache_refill", "event=0x0003"}});
        if (perf.first_core == PERF_TYPE_RAW) {
            perf.first_core = type_of(name);
        }
    }

    void add_zen4() {
        describe_cpu("AuthenticAMD", 0x19, 0x11, 1);
        add_pmu("cpu", 6, {{"format/event", "config:0-7,32-35"}, {"format/umask", "config:8-15"}});
        add_power("0,24");
        add_pmu("amd_l3", 6, {{"cpumask", "0,8,24,32"}, {"format/umask", "config:8-15"}});
        add_pmu("amd_df", 16,
                {{"cpumask", "0,24"},
                 {"format/event", "config:0-7,32-37"},
                 {"format/umask", "config:8-15,24-27"}});
        // Unlike Intel's boxes, each controller belongs to one socket.
        for (int box = 0; box < 4; ++box) {
            add_pmu(fmt::format("amd_umc_{}", box), 4,
                    {{"cpumask", box < 2 ? "0" : "24"}, {"format/rdwrmask", "config:8-9"}});
        }
    }

    void add_hybrid() {
        describe_cpu("GenuineIntel", 6, 0x97, 2);
        add_pmu("cpu_core", 8, intel_core("alderlake_hybrid"));
        add_pmu("cpu_atom", 6, intel_core("alderlake_hybrid"));
        root.write("sys/bus/event_source/devices/cpu_core/cpus", "0-15");
        root.write("sys/bus/event_source/devices/cpu_atom/cpus", "16-23");
        run_on({{"cpu_core", 1}, {"cpu_atom", 0}});
        add_power("0");
        add_boxes("uncore_imc", 2, {{"cpumask", "0"}});
        add_boxes("uncore_imc_free_running", 2,
                  with_traffic_events(
                      {{"cpumask", "0"}, {"format/umask", "config:8-15"}},
                      {{"data_read", "event=0xff,umask=0x20"}, {"data_write", "event=0xff,umask=0x30"}}));
    }

    std::map<std::string, std::uint32_t> types_;
    std::uint32_t next_type_ = 10;
};

}  // namespace tickproof
