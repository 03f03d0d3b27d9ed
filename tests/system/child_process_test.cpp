#include "system/child_process.hpp"

#include <gtest/gtest.h>

#include <csignal>

namespace tickproof {
namespace {

TEST(ChildProcess, GivesOutputAndStatusAndKeepsArgumentsAsText) {
    const Finished finished =
        run_to_end({.arguments = {"sh", "-c", R"(echo "$0"; echo "$HOME" >&2; exit 3)", "a  $b; *"},
                    .environment = {{"HOME", "elsewhere"}}});
    EXPECT_EQ(finished.output, "a  $b; *\nelsewhere\n");
    EXPECT_EQ(finished.ending.describe(), "exited with status 3");
}

TEST(ChildProcess, TellsASignalFromAProgramThatIsAbsent) {
    EXPECT_EQ(run_to_end({.arguments = {"sh", "-c", "kill -KILL $$"}}).ending.signal, SIGKILL);
    EXPECT_EQ(run_to_end({.arguments = {"/no/such/program"}}).ending.status, 127);
}

TEST(ChildProcess, TakesMoreOutputThanAPipeHolds) {
    EXPECT_EQ(run_to_end({.arguments = {"head", "-c", "1000000", "/dev/zero"}}).output.size(), 1'000'000);
}

TEST(ChildProcess, LearnsTheEndingThoughSigchldWasIgnored) {
    std::signal(SIGCHLD, SIG_IGN);
    EXPECT_TRUE(run_to_end({.arguments = {"true"}}).ending.succeeded());
}

TEST(ChildProcess, EndsWithItsOwner) {
    pid_t id = 0;
    {
        ChildProcess child({.arguments = {"sleep", "60"}});
        id = child.id();
        EXPECT_FALSE(child.wait_for(std::chrono::milliseconds(5)));
    }
    EXPECT_NE(kill(id, 0), 0);
}

}  // namespace
}  // namespace tickproof
