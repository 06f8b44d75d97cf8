package com.codingame.gameengine.runner;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/** Seat 0 scores the seed plus what its bot says. Seat 1 scores what it finds left of earlier matches. */
public class GameRunner {
    public static void main(String[] words) throws Exception {
        List<String> given = List.of(words);
        String seed = given.get(given.indexOf("-d") + 1).replace("seed=", "");
        boolean isHosted = GameRunner.class.getClassLoader() != ClassLoader.getSystemClassLoader();
        String note = (isHosted ? "warm " : "new ") + ProcessHandle.current().pid() + " " + seed + "\n";
        Files.writeString(
            Path.of(System.getProperty("notes")), note, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        if (isHosted && Boolean.getBoolean("hates_hosts")) throw new IOException("not here");

        int leftovers = mygame.Rules.leftovers();
        Process bot = Runtime.getRuntime().exec(given.get(given.indexOf("-p1") + 1));
        String said = RefereeAgent.ask(bot, seed);
        String tooltips = said == null ? "[{\"text\": \"Timeout!\", \"event\": 0}]" : "[]";
        Files.writeString(Path.of(given.get(given.indexOf("-l") + 1)), "{\"tooltips\": " + tooltips + "}");
        System.out.println(said == null ? 0 : Integer.parseInt(seed) + Integer.parseInt(said));
        System.out.println(leftovers + RefereeAgent.bytesMissedOf(40_000));
        System.out.println("seed=" + seed);
        System.setOut(null);
        if (Boolean.getBoolean("exits")) {
            System.exit(0);
            Files.delete(Path.of(System.getProperty("notes")));
        }
    }
}
