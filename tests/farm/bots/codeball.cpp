// A CodeBall bot, started as `bot HOST PORT TOKEN`: its robots run at the ball.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>

static double number(const char* from, const char* key) { return atof(strstr(from, key) + strlen(key)); }

int main(int count, char** arguments) {
    if (count != 4) return 1;
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(atoi(arguments[2]));
    inet_pton(AF_INET, arguments[1], &address.sin_addr);
    int connection = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(connection, (sockaddr*)&address, sizeof address)) return 2;
    FILE *in = fdopen(connection, "r"), *out = fdopen(connection, "w");
    fprintf(out, "json\n%s\n", arguments[3]);
    fflush(out);
    static char line[1 << 16];
    fgets(line, sizeof line, in);
    printf("[PDATA] team = %g\n", number(line, "\"team_size\":"));
    fflush(stdout);
    while (fgets(line, sizeof line, in)) {
        const char *ball = strstr(line, "\"ball\""), *packs = strstr(line, "\"nitro_packs\""), *comma = "";
        fputs("{", out);
        for (const char* robot = strstr(line, "\"robots\""); (robot = strstr(robot + 1, "{\"id\"")) && robot < packs;) {
            if (strstr(robot, "\"is_teammate\":")[14] != 't') continue;
            fprintf(out, "%s\"%g\":{\"target_velocity_x\":%g,\"target_velocity_z\":%g}", comma, number(robot, "\"id\":"),
                    9 * (number(ball, "\"x\":") - number(robot, "\"x\":")),
                    9 * (number(ball, "\"z\":") - 1 - number(robot, "\"z\":")));
            comma = ",";
        }
        fputs("}|[]\n<end>\n", out);
        fflush(out);
    }
}
