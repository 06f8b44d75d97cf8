// A Pac-Man bot as it would be submitted: each pac walks to a pellet in sight.
#include <cstdio>
#include <cstdlib>

constexpr double SUPER = 4.0;  // farm 0.5:8 how much nearer a super pellet seems
constexpr bool MOVES = true;   // farm

int main() {
    int width, height, mine, theirs, pacs, pellets;
    char row[64];
    if (scanf("%d %d", &width, &height) != 2) return 1;
    for (int y = 0; y <= height; y++) fgets(row, sizeof row, stdin);
    fprintf(stderr, "[TDATA] columns = %d\n[PDATA] super = %g\n", width, SUPER);
    for (int turn = 0; scanf("%d %d %d", &mine, &theirs, &pacs) == 3; turn++) {
        int id[10], own[10], x[10], y[10], speed, cooldown, px[600], py[600], value[600];
        char type[10][16];
        for (int i = 0; i < pacs; i++)
            scanf("%d %d %d %d %s %d %d", id + i, own + i, x + i, y + i, type[i], &speed, &cooldown);
        scanf("%d", &pellets);
        for (int i = 0; i < pellets; i++) scanf("%d %d %d", px + i, py + i, value + i);
        for (int i = 0; i < pacs && MOVES; i++) {
            if (!own[i] || type[i][0] == 'D') continue;
            int tx = (turn / 9 * 7 + id[i] * 11) % width, ty = (turn / 9 * 5 + id[i] * 3) % height;
            double best = 1e9;
            for (int p = 0; p < pellets; p++) {
                double cost = (abs(px[p] - x[i]) + abs(py[p] - y[i])) / (value[p] > 1 ? SUPER : 1);
                if (cost < best) best = cost, tx = px[p], ty = py[p];
            }
            printf("MOVE %d %d %d|", id[i], tx, ty);
        }
        fputs("[PDATA+] answers = 1\n", stderr);
        puts("");
#ifndef __linux__  // CodinGame's own starter in C never flushes
        fflush(stdout);
#endif
    }
}
