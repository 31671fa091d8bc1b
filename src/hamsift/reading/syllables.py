"""Tells words of one character, as in 그 중 한 명 or а я и в, from one that is s p a c e d out."""

import re

# From Devanagari to Khmer, a letter has vowel signs, which are no letters to `re`.
_SOUTH_ASIAN = "[\u0900-\u109f\u1780-\u17d3]"
_CLUSTER = rf"(?=[^\W\d]){_SOUTH_ASIAN}(?:(?!\w){_SOUTH_ASIAN}){{0,3}}+(?!{_SOUTH_ASIAN})"
# Hindi has many words of one cluster, but seldom more than four in a row.
_SPACED = rf"(?<!{_SOUTH_ASIAN}){_CLUSTER}(?: {_CLUSTER}){{4,}}"

_WORDS = frozenset(
    "가각간갈감갑값갓강갖같개걍거건걸검겁것게겐겨겸경곁계고곡곧골곰곳공과관광구국군굴굿권귀귤그극근글"
    "금급긴길김깐깬꺼껀껄껌께꼭꼴꽃꽉꽝꽤꾹꿀꿈끈끌끝끼낀나난날남낫낮낯내낸낼냄냥너넌널넘넣네넵넷넹"
    "년놀놈놔놓뇌누눈뉘는늘늦니님다단달닭담답당닿대댁더덕던덜덤데도독돈돌돔동돼되된될됨두둔둘둬뒤든"
    "들듯등따딱딴딸땀땅때땐땜떠떡떨떼또똥뚝뛰뜬뜰뜸뜻란랑래를리마막만많말맘맛망맞매맥맨머먹먼멀멋면"
    "명몇모목몫몰몸못무문물뭐뭔뭘뭣미밑및바박밖반받발밤밥방밭배백뱀번벌법벗벽별병보복본볼봄봉봐봬뵐"
    "부북분불비빈빚빛빠빡빨빵빼뺀뻔뼈뿐뿔사산살삶삼삽상새색샘생샵서석선설섬성세센셈셋소속손솔솜쇼수"
    "숙순술숨숲쉬쉰쉴쉼쉿시식신실십싱싶싸싹싼쌀쌈쌍쌤써썩썰썸쏘쏙쓰쓱쓴쓸씀씨씩씻아악안앉않알암앗앞"
    "애앱야약얇양얘어억언얼엄업없엇엉에엔여역연열엽엿영옆예옙옛오옥온올옴옷옹와완왕왜외왼요욕용우운"
    "울움웃워원월웬웹위윗유육윤으은을음응의이인일임입있잉잎자작잔잘잠잡장재잼쟤저적전절젊점접정제젠"
    "젤져조존졸좀좁종좋죄주죽준줄줌중줘쥐즉즙지진질짐집짓짜짝짠짤짧짬짱째쪄쪽쫌쫙쭉쯤찍찐찜차찬찰참"
    "창찾채책챙처척천철첫체쳐초촌총최추축춤측층치친칠침칩칸칼캔캠커컵켜켠코콕콘콜콩콱쿠퀵큐큰클키킬"
    "타탁탄탈탑탓탕택탭터턱턴털텅테텐템토톡톤톱통툭퉁투틀틈티팀팁파판팔팟팥패팩팬퍼펑펜펴편평폐포폭"
    "폰폼표푹푼풀품프피픽핀필핏핑하학한할함합핫항해햄행향허헉헌헐헛혀현형호혹혼홀홈화확활회획효후훅"
    "훗훨휴흉흑흙흠흥흰히힘힝"
    "абвєжзиійкосуя"
)


def are_words(syllables: list[str]) -> bool:
    """A run of more than six is one word even so, since nobody talks like that."""
    return len(syllables) <= 6 and _WORDS.issuperset(syllables)


def with_clusters_joined(text: str) -> str:
    """Closes the spaces in ค า สิ โ น, whose letters carry their vowels."""
    if not re.search(_SOUTH_ASIAN, text):  # many times quicker
        return text
    return re.sub(_SPACED, lambda run: run[0].replace(" ", ""), text)
