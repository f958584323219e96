"""Each language's function words, as `analyser.fold` leaves them: lower case, with no accents."""

_LISTS = {
    "english": """
        a about after all also am an and any are aren't as at be because been before being between both but by can
        can't could did didn't do does doesn't doing don't during each for from had has have having he he's her here
        hers herself him himself his how i i'd i'll i'm i've if in into is isn't it it's its itself just may me might
        more most must my myself no nor not of off on only onto or other our ours out over own same shall she she's
        should so some such than that that's the their theirs them themselves then there there's these they they're
        this those through to too until up upon very was wasn't we we're we've were what when where whether which while
        who who's whom whose why will with within won't would you you'll you're you've your yours yourself
    """,
    "french": """
        a afin ainsi alors apres au aussi aux avait avec avoir c ce cela celle celui ces cet cette ceux chez comme d
        dans de depuis des donc dont du elle elles en entre est et etait etre eux il ils j je jusqu l la le les leur
        leurs lors lorsqu lorsque lui m ma mais me meme mes moi mon n ne ni nos notre nous on ont ou par pas plus pour
        puis qu quand que qui s sa sans se ses si son sont sous sur t ta te tes toi ton tous tout toute toutes tres tu
        un une va vers vos votre vous y
    """,
    "german": """
        aber als am an auch auf aus bei bis da das dass dem den der des die diese dieser dieses doch du durch ein eine
        einem einen einer eines er es fur hat haben ich ihm ihn ihr ihre ihrem ihren ihrer im in ins ist mit nach nicht
        noch nur oder sein seine seinem seinen seiner sich sie sind so uber um und uns vom von vor war was wenn werden
        wie wir wird zu zum zur
    """,
    "spanish": """
        a al como con cuando de del desde donde e el ella ellos en entre es esta estan este esto ha han hasta la las le
        les lo los mas me mi muy no nos o para pero por que quien se ser si sin sobre son su sus te tras tu un una unas
        unos y ya
    """,
    "italian": """
        a ad agli ai al all alla alle anche che chi ci come con d da dai dal dall dalla degli dei del dell della delle
        di e ed fra gli ha hanno i il in l la le lo loro ma nei nel nell nella non o per piu quando questa questo se si
        sono su sua sue sul sulla suo suoi tra un una uno
    """,
    "portuguese": """
        a ao aos as com como da das de do dos e ela ele eles em entre essa esse esta este foi mais mas na nao nas no nos
        o os ou para pela pelo por quando que sao se sem ser seu seus sobre sua suas tem um uma
    """,
    "dutch": """
        aan al als bij dan dat de deze die dit door een en er haar heeft het hij hun ik in is je maar met na naar niet
        nog of om ook op over te tot uit van voor was wat worden wordt ze zich zij zijn
    """,
    "russian": """
        а бы был была было в во вы да для до его ее если же за и из или их к как ко когда мы на не но о об он она они от
        по при с со так то у уже что это я
    """,
    "hindi": """
        अपना अपनी अपने इस इसके उन उनके उस उसका उसकी उसके उसे एक और कर करता करती करते करने का कि किया की के को जब जो तक तो
        था थी थे ने पर भी में यह या ये लिए लेकिन वह वे साथ से ही हुआ हुई हुए है हैं हो होता होती
    """,
}

STOP_WORDS = {language: frozenset(words.split()) for language, words in _LISTS.items()}
