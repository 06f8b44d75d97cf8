package mygame;

public class Rules {
    static int matches = 0;

    public static int leftovers() {
        int found = matches++ + (System.setProperty("league.level", "3") == null ? 0 : 1);
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().equals("left")) found++;
        }
        if (Boolean.getBoolean("leaves_a_thread")) {
            Thread thread = new Thread(Rules::idle, "left");
            thread.setDaemon(true);
            thread.start();
        }
        return found;
    }

    static void idle() {
        try {
            Thread.sleep(600_000);
        } catch (InterruptedException asked) {
            if (Boolean.getBoolean("stubborn")) idle();
        }
    }
}
