#include "counters/gpu/drm_clients.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "model/units.hpp"
#include "support/fake_root.hpp"

namespace tickproof {
namespace {

class DrmClients : public testing::Test {
protected:
    static constexpr int worker = 500;
    static constexpr int desktop = 70;

    DrmClients() {
        add_process(1, 0, "/sbin/init");
        add_process(worker, 499, "/usr/bin/tickproof");
        add_process(desktop, 1, "/usr/bin/compositor");
        link("proc/self", std::to_string(worker));
        link("proc/500/ns/pid", "pid:[4026531836]");
        root.write("sys/bus/pci/devices/" + card + "/drm/renderD128/dev", "226:128");
    }

    void link(const std::string& name, const std::string& target) const {
        std::filesystem::create_directories((root.path() / name).parent_path());
        std::filesystem::remove(root.path() / name);
        std::filesystem::create_symlink(target, root.path() / name);
    }

    void add_process(int process, int parent, const std::string& program) const {
        root.write(fmt::format("proc/{}/status", process),
                   fmt::format("Pid:\t{}\nPPid:\t{}", process, parent));
        link(fmt::format("proc/{}/exe", process), program);
        link(fmt::format("proc/{}/fd/0", process), "/dev/null");
    }

    void open_node(int process, int descriptor, const std::string& keys,
                   const char* node = "renderD128") const {
        link(fmt::format("proc/{}/fd/{}", process, descriptor), fmt::format("/dev/dri/{}", node));
        root.write(fmt::format("proc/{}/fdinfo/{}", process, descriptor),
                   "pos:\t0\nflags:\t02100002\n" + keys);
    }

    static std::string client(int id, const std::string& address = card) {
        return fmt::format("drm-client-id:\t{}\ndrm-pdev:\t{}\ndrm-total-system:\t64 KiB\n", id, address);
    }

    static std::string engine(const char* name, std::int64_t milliseconds) {
        return fmt::format("drm-engine-{0}:\t{1} ns\ndrm-engine-capacity-{0}:\t2\n", name,
                           milliseconds * millisecond);
    }

    static std::string cycles(std::int64_t busy, std::int64_t total) {
        return fmt::format("drm-cycles-ccs:\t{}\ndrm-total-cycles-ccs:\t{}\ndrm-engine-capacity-ccs:\t4\n",
                           busy, total);
    }

    void add_rocm_queue(int process, int gpu) const {
        root.write("sys/class/kfd/kfd/topology/nodes/0/gpu_id", "0");
        root.write("sys/class/kfd/kfd/topology/nodes/0/properties", "location_id 0\ndomain 0");
        root.write("sys/class/kfd/kfd/topology/nodes/1/gpu_id", "4242");
        root.write("sys/class/kfd/kfd/topology/nodes/1/properties", "location_id 15104\ndomain 0");
        root.write(fmt::format("sys/class/kfd/kfd/proc/{}/queues/0/gpuid", process), std::to_string(gpu));
    }

    void begin() { meter.emplace(card, now_ns, root.path()); }
    GpuUse a_second_later() { return meter->since_last(now_ns += second); }

    static inline const std::string card = "0000:3b:00.0";
    FakeRoot root;
    std::int64_t now_ns = second;
    std::optional<DrmMeter> meter;
};

TEST_F(DrmClients, AnOpenDescriptorIsNoWork) {
    open_node(desktop, 5, client(3) + engine("gfx", 90'000));
    open_node(desktop, 6, client(4));
    begin();
    const GpuUse use = a_second_later();
    EXPECT_EQ(use.processes, 0);
    EXPECT_EQ(use.share, 0);
    EXPECT_FALSE(use.partly_seen);
}

TEST_F(DrmClients, AClientCountsOnceHoweverManyHoldIt) {
    const auto set_time = [&](std::int64_t milliseconds) {
        for (const auto& [process, descriptor] : {std::pair(desktop, 5), {desktop, 6}, {1, 9}}) {
            open_node(process, descriptor, client(3) + engine("gfx", milliseconds) + engine("dma", 7));
        }
    };
    set_time(1000);
    begin();
    set_time(1250);
    const GpuUse use = a_second_later();
    EXPECT_EQ(use.processes, 1);
    EXPECT_EQ(use.share, 0.25);

    set_time(1100);
    EXPECT_EQ(a_second_later().share, 0);
    set_time(1250);
    EXPECT_EQ(a_second_later().share, 0) << "a count that stepped back has only caught up";
}

TEST_F(DrmClients, NewClientsAddUpAndOurWorkersAndOtherCardsDoNot) {
    begin();
    add_process(501, 499, "/usr/bin/tickproof");
    add_process(600, 599, "/usr/bin/tickproof");
    open_node(worker, 5, client(1) + engine("gfx", 900));
    open_node(501, 5, client(2) + engine("gfx", 900));
    open_node(600, 5, client(3) + engine("gfx", 250));
    open_node(desktop, 5, client(4) + engine("gfx", 250));
    open_node(1, 5, client(4, "0000:af:00.0") + engine("gfx", 900), "renderD129");
    const GpuUse use = a_second_later();
    EXPECT_EQ(use.processes, 2);
    EXPECT_EQ(use.share, 0.5);
}

TEST_F(DrmClients, CyclesAreHeldAgainstTheCardsClock) {
    open_node(desktop, 5, client(3) + cycles(500, 70'000));
    begin();
    open_node(desktop, 5, client(3) + cycles(8000, 80'000));
    EXPECT_EQ(a_second_later().share, 0.75);
    open_node(desktop, 5, client(3) + cycles(8000, 90'000));
    EXPECT_EQ(a_second_later().share, 0);
}

TEST_F(DrmClients, ARocmQueueIsUseOfUnknownAmount) {
    link("proc/500/fd/4", "/dev/kfd");
    add_rocm_queue(worker, 4242);
    add_rocm_queue(800, 17);
    begin();
    EXPECT_EQ(a_second_later().processes, 0);

    add_rocm_queue(801, 4242);
    const GpuUse use = a_second_later();
    EXPECT_EQ(use.processes, 1);
    EXPECT_FALSE(use.share);
}

TEST_F(DrmClients, AContainerSeesOnlyPartAndRocmsIdsAreNotItsOwn) {
    link("proc/500/ns/pid", "pid:[4026532700]");
    link("proc/500/fd/4", "/dev/kfd");
    add_rocm_queue(31'000, 4242);
    begin();
    EXPECT_TRUE(a_second_later().partly_seen);
    EXPECT_EQ(a_second_later().processes, 0);
    add_rocm_queue(worker, 4242);
    EXPECT_EQ(a_second_later().processes, 1);
}

TEST_F(DrmClients, HidepidIsNoticed) {
    std::filesystem::remove_all(root.path() / "proc/1");
    begin();
    EXPECT_TRUE(a_second_later().partly_seen);
}

TEST_F(DrmClients, AnotherUsersProcessIsHiddenButOneThatEndedIsNot) {
    using std::filesystem::perms;
    const auto descriptors = root.path() / "proc/70/fd";
    begin();
    std::filesystem::permissions(root.path(), perms::others_exec, std::filesystem::perm_options::add);
    std::filesystem::permissions(descriptors, perms::none);
    constexpr uid_t nobody = 65'534;
    setfsuid(nobody);  // root may read anything
    const GpuUse use = a_second_later();
    setfsuid(geteuid());
    EXPECT_TRUE(use.partly_seen);

    std::filesystem::permissions(descriptors, perms::owner_all);
    std::filesystem::remove_all(descriptors);
    EXPECT_FALSE(a_second_later().partly_seen);
}

TEST_F(DrmClients, ADriverWithoutAccountsCannotClearAnotherClient) {
    open_node(worker, 5, "");
    open_node(desktop, 5, "", "renderD129");
    begin();
    EXPECT_FALSE(a_second_later().partly_seen);
    for (const std::string& keys : {std::string(), client(3)}) {
        open_node(desktop, 5, keys);
        EXPECT_TRUE(a_second_later().partly_seen) << keys;
    }
}

}  // namespace
}  // namespace tickproof
