"""Whether a name is a person's, where nothing around it says so."""

from tide_lab.masking.findings import tokens_of
from tide_lab.masking.words import COMPANY, NOT_NAMES, THINGS, word_set

GIVEN_NAMES = word_set("""
    aaliyah aaron abdul abdullah abigail adam aditya adrian adriana ahmad ahmed aiden aisha akira alan albert
    alberto alejandra alejandro alex alexander alexandra alexis ali alice alicia alison allison amanda amara
    amber amelia amina amir amit amy ana ananya anders andre andrea andreas andrew andy angela anil anita
    anjali ann anna anne anthony antonio arjun arthur ashley astrid ava ayesha barbara beatriz ben benjamin
    beth betty beverly bill bob brandon brenda brian bruce bruno bryan caleb camila camille carl carla carlos
    carmen carol caroline carolyn catherine charles charlie charlotte chen cheryl chiara chidi chinedu chloe
    chris christian christina christine christopher claire clara claudia colin connor craig cynthia dan dana
    daniel daniela danielle dave david debbie deborah debra deepak denise dennis derek diana diane diego divya
    dmitri donald donna doris dorothy douglas dylan eduardo edward elena eli elijah elizabeth ella ellen emeka
    emily emma eric erik erin esther ethan eva evan evelyn farah fatima felix fernando fiona francesca
    francisco frank fred gabriel gabriela gary george gerald giovanni giulia giuseppe gloria grace greg
    gregory hamza hana hannah hans harold harry haruto hassan heather helen henry hiroshi holly hugo hussein
    ian ibrahim imani imran ines ingrid irene irina isaac isabel isabella ivan jack jacob jacqueline jake
    jamal james jamie jan jane janet janice jason javier jean jeff jeffrey jennifer jenny jeremy jerry jesse
    jessica jill jim jin jing joan joanna joao joe johan john jonas jonathan jordan jorge jose joseph josh
    joshua joyce juan judith judy julia julian julie jun justin karen karim karl kate katherine kathleen
    kathryn katie kavya kayla keith kelly ken kenji kenneth kevin khalid kim kimberly kofi kwame kyle lakshmi
    larry lars laura lauren lawrence layla leah leila lena leo leon li liam lily linda ling lisa logan lori
    louis louise luca lucas lucia lucy luis luke madison magdalena manuel marco marcus margaret maria mariam
    marie marilyn mario mark marta martha martin mary maryam mason mateo matt matthew max maya megan mehmet
    mei melissa mia michael michelle miguel mike min ming mohamed mohammad mohammed molly monica muhammad
    mustafa nadia nancy naomi natalia natalie natasha nathan neha neil ngozi nicholas nick nicolas nicole
    nikhil nina noah noor nora olga oliver olivia omar oscar owen pablo pamela paolo patricia patrick paul
    paula pedro peter philip pierre piotr pooja priya rachel rafael rahul raj rajesh ralph ravi raymond
    rebecca ricardo richard rita robert roberto roger rohan ronald rosa rose roy russell ruth ryan sakura
    sally sam samantha samir samuel sandra sanjay santiago sara sarah scott sean sebastian sergei sergio
    sharon shirley simon sofia sophia sophie stefan stephanie stephen steve steven sunita suresh susan sven
    tanya tariq teresa terry theo theresa thomas tim timothy tina todd tom tomas tony tyler valentina vanessa
    victor victoria vikram vincent virginia walter wayne wei will william xin yan yasmin yuki yusuf zachary
    zainab zara zoe
""")

# A firm's name often has one of these. Some are surnames too, so they count only without a given name.
_OF_A_FIRM = word_set("""
    academy agency air american associates auto bakery blue capital care center centre city clinic club
    college construction consulting council county cross dental department design digital engineering
    enterprises federal financial first fund general global government health healthcare holdings home
    hospital hotel industries institute international labs law life llp logistics manufacturing media medical
    motors mutual national network office partners pay payments payroll pension pharmacy power realty
    restaurant retail revenue school security shield shop social software solutions state studio studios
    supply systems tax tech technologies technology traders trading treasury trust union united university
    ventures water works
""")
_NEVER_A_SURNAME = COMPANY | THINGS | word_set("s savings checking fund trust payroll llp")


def has_given_name(name: str) -> bool:
    """Sarah Connor has one. Whole Foods and Joe's Savings do not."""
    words = [word for word in tokens_of(name) if word not in ("dr", "mr", "mrs", "ms")]
    return bool(words) and words[0] in GIVEN_NAMES and _NEVER_A_SURNAME.isdisjoint(words)


def is_no_firm(name: str) -> bool:
    """For a party that may be either: a common given name, or several words and none of them a firm's."""
    words = tokens_of(name)
    return has_given_name(name) or (
        len(words) > 1 and all(map(frozenset(words).isdisjoint, (_NEVER_A_SURNAME, _OF_A_FIRM, NOT_NAMES)))
    )
