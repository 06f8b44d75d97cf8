// A program for dice, with a marked constant.
#include <stdio.h>

const int BID = 7;  // farm 0:9

int main(void) {
    int turn, lead;
    while (scanf("%d %d", &turn, &lead) == 2) {
        fprintf(stderr, "[PDATA] lead = %d\n", lead);
        printf("%d\n", BID);
        fflush(stdout);
    }
}
