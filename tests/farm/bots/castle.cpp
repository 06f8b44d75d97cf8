// A CastleAttack bot that turns no tile. It takes its step from its argument, and a number from its environment.
#include <cstdio>
#include <cstdlib>

constexpr int LINES_A_FRAME = 1 + 4 + 17;

int main(int, char** arguments) {
    const char* steps[] = {"STAY", "UP", "RIGHT", "DOWN", "LEFT"};
    char line[256];
    fgets(line, sizeof line, stdin);
    fprintf(stderr, "[PDATA] seat = %d\n[PDATA] step = %s\n[PDATA] greed = %s\n", atoi(line), arguments[1], getenv("greed"));
    for (int lines = 1; fgets(line, sizeof line, stdin); lines++)
        if (lines % LINES_A_FRAME == 0) printf("PASS %s\n", steps[atoi(arguments[1])]), fflush(stdout);
}
