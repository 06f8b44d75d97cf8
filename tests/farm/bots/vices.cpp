// A Pac-Man bot that waits, and on its third turn does what its argument names.
#include <pthread.h>
#include <unistd.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

static void* think(void*) {
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 50;) {}
    return nullptr;
}

static void skip(int lines) {
    char line[256];
    while (lines-- && fgets(line, sizeof line, stdin)) {}
}

static int number() {
    char line[256];
    if (!fgets(line, sizeof line, stdin)) exit(0);
    return atoi(strchr(line, ' ') ? strchr(line, ' ') : line);
}

int main(int, char** arguments) {
    auto is = [&](const char* vice) { return !strcmp(arguments[1], vice); };
    volatile bool forever = true;
    if (is("slow-start")) usleep(1500000);
    if (is("never-start")) pause();
    skip(number());
    for (int turn = 1;; turn++) {
        skip(1), skip(number()), skip(number());
        if (turn == 1 && is("slow-first")) sleep(60);
        if (turn == 1 && is("eat")) {
            for (int i = 0; i < 150; i++) memset(malloc(1 << 20), i + 1, 1 << 20);
            pause();
        }
        if (turn > 1 && turn < 8 && is("think")) {
            pthread_t thread;
            pthread_create(&thread, nullptr, think, nullptr);
            pthread_join(thread, nullptr);
        }
        if (turn == 3) {
            fputs("last words\n", stderr);
            if (is("raise")) throw 7;
            if (is("segfault")) raise(SIGSEGV);
            if (is("exit")) return 0;
            if (is("sleep")) pause();
            if (is("nan")) printf("MOVE 0 %f 1", atof("nan"));
            while (is("flood")) fputs("xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx", stdout);
            while (is("flood-stderr")) fputs("more last words\n", stderr);
            if (is("child") || is("daemon")) {
                signal(SIGTERM, SIG_IGN);
                if (!fork()) {
                    if (is("daemon") && (setsid(), fork())) _exit(0);
                    close(0), close(1), close(2);
                    pause();
                }
            }
            while (forever && (is("loop") || is("child"))) {}
        }
        puts("");
        fflush(stdout);
    }
}
