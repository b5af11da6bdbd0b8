(function (require, host) { "use strict"; // Code generated from src by go generate. DO NOT EDIT.
const module = {};
"use strict";var __defProp=Object.defineProperty;var __getOwnPropDesc=Object.getOwnPropertyDescriptor;var __getOwnPropNames=Object.getOwnPropertyNames;var __hasOwnProp=Object.prototype.hasOwnProperty;var __export=(target,all)=>{for(var name in all)__defProp(target,name,{get:all[name],enumerable:true})};var __copyProps=(to,from,except,desc)=>{if(from&&typeof from===
"object"||typeof from==="function"){for(let key of __getOwnPropNames(from))if(!__hasOwnProp.call(to,key)&&key!==except)__defProp(to,key,{get:()=>from[key],enumerable:!(desc=
__getOwnPropDesc(from,key))||desc.enumerable})}return to};var __toCommonJS=mod=>__copyProps(__defProp({},"__esModule",{value:true}),mod);var number_exports={};__export(number_exports,{"BigInt.prototype.toLocaleString":()=>toLocaleString,"Number.prototype.toLocaleString":()=>toLocaleString,NumberFormat:()=>NumberFormat,
PluralRules:()=>PluralRules});module.exports=__toCommonJS(number_exports);var widths=["long","short","narrow"];function localeList(locales){if(locales===void 0)return[];if(typeof locales!=="string"&&!Array.isArray(locales))throw new TypeError(
'The locale comes before the options: pass ("en-US", options)');return[locales].flat().map(String)}function isSupported(tag){return/^(en|en-us|default)$/i.test(
tag)}function resolveLocale(locales,advice2){const[tag="en-US"]=localeList(locales);if(!isSupported(tag))throw new RangeError(`The locale "${tag}" is not availa\
ble: use "en-US", or ${advice2}`);return tag.length===2?"en":"en-US"}var Service=class{static supportedLocalesOf(locales){return localeList(locales).filter(isSupported)}};
function choice(options,name,allowed){const value=options[name];if(value===void 0)return void 0;if(!allowed.includes(`${value}`))throw new RangeError(`The optio\
n ${name} cannot be "${value}": use ${allowed.map(v=>`"${v}"`).join(", ")}`);return`${value}`}function integer(options,name,least,most){if(options[name]===void 0)
return void 0;const value=Number(options[name]);if(!(value>=least&&value<=most))throw new RangeError(`${name} value is out of range: use ${least} to ${most}`);return Math.
floor(value)}function defined(fields){return Object.fromEntries(Object.entries(fields).filter(([,value])=>value!==void 0))}function joinParts(parts){let text="";
for(const part of parts)text+=part.value;return text}function literal(value){return value===""?[]:[{type:"literal",value}]}function reusing(build){let last;return(locales,options)=>{
let key="";for(const name in options)key+=`${name}:${typeof options[name]}:${options[name]},`;if(!last||last.locales!==locales||last.key!==key||options===null||
typeof locales==="object"){last={locales,key,service:build(locales,options)}}return last.service}}var modes=["ceil","floor","expand","trunc","halfCeil","halfFloor","halfExpand","halfTrunc","halfEven"];var increments="1 2 5 10 20 25 50 100 200 250 500 1000 20\
00 2500 5000".split(" ");function toDecimal(input){if(typeof input==="bigint"||input instanceof BigInt){const value=input.valueOf();return{negative:value<0n,digits:value<
0n?-value:value,exponent:0}}const number=Number(input);if(!Number.isFinite(number))return number;const exact=typeof input==="string"&&number!==0&&!/[box]/i.test(
input);const[mantissa,power=0]=(exact?input.trim().replace(/^[+-]/,""):`${Math.abs(number)}`).toLowerCase().split("e");const[whole,fraction=""]=mantissa.split("\
.");return{negative:number<0||Object.is(number,-0),digits:BigInt(whole+fraction),exponent:Number(power)-fraction.length}}function magnitude({digits,exponent}){return digits===
0n?0:`${digits}`.length-1+exponent}function shift(value,places){return{negative:value.negative,digits:value.digits,exponent:value.exponent+places}}function readRounding(options,defaultLeast,defaultMost,compact=false){
const rounding={minimumIntegerDigits:integer(options,"minimumIntegerDigits",1,21)??1,roundingMode:choice(options,"roundingMode",modes)??"halfExpand",roundingIncrement:Number(
choice(options,"roundingIncrement",increments)??1),trailingZeroDisplay:choice(options,"trailingZeroDisplay",["auto","stripIfInteger"])??"auto",roundingPriority:choice(
options,"roundingPriority",["auto","morePrecision","lessPrecision"])??"auto"};const stepped=rounding.roundingIncrement!==1;const both=rounding.roundingPriority!==
"auto";const hasSignificant=(options.minimumSignificantDigits??options.maximumSignificantDigits)!==void 0;const hasFraction=(options.minimumFractionDigits??options.
maximumFractionDigits)!==void 0;if(compact&&!both&&!hasSignificant&&!hasFraction){Object.assign(rounding,{minimumFractionDigits:0,maximumFractionDigits:0,minimumSignificantDigits:1,
maximumSignificantDigits:2,roundingPriority:"morePrecision"})}else{if(both||hasSignificant){rounding.minimumSignificantDigits=integer(options,"minimumSignifican\
tDigits",1,21)??1;rounding.maximumSignificantDigits=integer(options,"maximumSignificantDigits",rounding.minimumSignificantDigits,21)??21}if(both||!hasSignificant){
const least=integer(options,"minimumFractionDigits",0,100);const most=integer(options,"maximumFractionDigits",least??0,100);rounding.minimumFractionDigits=least??
Math.min(defaultLeast,most??defaultLeast);rounding.maximumFractionDigits=most??Math.max(stepped?defaultLeast:defaultMost,rounding.minimumFractionDigits)}}if(stepped&&
(rounding.maximumSignificantDigits||rounding.minimumFractionDigits!==rounding.maximumFractionDigits)){throw new RangeError("roundingIncrement needs equal minimu\
mFractionDigits and maximumFractionDigits, and no significant digits")}return defined(rounding)}function round(input,rounding){const{maximumFractionDigits,maximumSignificantDigits,
minimumSignificantDigits=1}=rounding;const fractionPlace=-(maximumFractionDigits??0);const significantPlace=magnitude(input)-(maximumSignificantDigits??0)+1;let bySignificance=maximumSignificantDigits!==
void 0;if(bySignificance&&maximumFractionDigits!==void 0){bySignificance=significantPlace<=fractionPlace===(rounding.roundingPriority==="morePrecision")}const value=roundAt(
input,bySignificance?significantPlace:fractionPlace,rounding);const places=Math.max(-value.exponent,0);const text=(value.digits===0n?"":value.digits+"0".repeat(
Math.max(value.exponent,0))).padStart(places+1,"0");let fraction=text.slice(text.length-places).replace(/0+$/,"");if(fraction!==""||rounding.trailingZeroDisplay===
"auto"){fraction=fraction.padEnd(bySignificance?minimumSignificantDigits-1-magnitude(value):rounding.minimumFractionDigits??0,"0")}return{value,whole:text.slice(
0,text.length-places).padStart(rounding.minimumIntegerDigits,"0"),fraction}}function roundAt(value,place,{roundingMode,roundingIncrement}){if(value.exponent>=place&&
roundingIncrement===1)return value;const increment=BigInt(roundingIncrement);const scaled=value.digits*10n**BigInt(Math.max(value.exponent-place,0));const step=increment*
10n**BigInt(Math.max(place-value.exponent,0));const steps=scaled/step;const twiceRest=scaled%step*2n;let away;if(twiceRest===0n)away=false;else if(roundingMode.
startsWith("half")&&twiceRest!==step)away=twiceRest>step;else away=breaksAway(roundingMode,value.negative,steps);return{negative:value.negative,digits:(away?steps+
1n:steps)*increment,exponent:place}}function breaksAway(mode,negative,steps){switch(mode){case"ceil":case"halfCeil":return!negative;case"floor":case"halfFloor":
return negative;case"halfEven":return steps%2n===1n;default:return mode==="expand"||mode==="halfExpand"}}var cldr_default={currencies:{ADP:"0|ADP|ADP|Andorran peseta|Andorran pesetas",AED:"2|AED|AED|UAE dirham|UAE dirhams",AFA:"2|AFA|AFA|Afghan afghani (1927\u20132002)|\
Afghan afghanis (1927\u20132002)",AFN:"0|AFN|\u060B|Afghan Afghani|Afghan Afghanis",ALK:"2|ALK|ALK|Albanian lek (1946\u20131965)|Albanian lek\xEB (1946\u20131965)",
ALL:"0|ALL|ALL|Albanian lek|Albanian lek\xEB",AMD:"2|AMD|\u058F|Armenian dram|Armenian drams",ANG:"2|ANG|ANG|Netherlands Antillean guilder|Netherlands Antillean\
 guilders",AOA:"2|AOA|Kz|Angolan kwanza|Angolan kwanzas",AOK:"2|AOK|AOK|Angolan kwanza (1977\u20131991)|Angolan kwanzas (1977\u20131991)",AON:"2|AON|AON|Angolan\
 new kwanza (1990\u20132000)|Angolan new kwanzas (1990\u20132000)",AOR:"2|AOR|AOR|Angolan readjusted kwanza (1995\u20131999)|Angolan readjusted kwanzas (1995\u20131999)",
ARA:"2|ARA|ARA|Argentine austral|Argentine australs",ARL:"2|ARL|ARL|Argentine peso ley (1970\u20131983)|Argentine pesos ley (1970\u20131983)",ARM:"2|ARM|ARM|Arg\
entine peso (1881\u20131970)|Argentine pesos (1881\u20131970)",ARP:"2|ARP|ARP|Argentine peso (1983\u20131985)|Argentine pesos (1983\u20131985)",ARS:"2|ARS|$|Arg\
entine peso|Argentine pesos",ATS:"2|ATS|ATS|Austrian schilling|Austrian schillings",AUD:"2|A$|$|Australian dollar|Australian dollars",AWG:"2|AWG|AWG|Aruban flor\
in|Aruban florin",AZM:"2|AZM|AZM|Azerbaijani manat (1993\u20132006)|Azerbaijani manats (1993\u20132006)",AZN:"2|AZN|\u20BC|Azerbaijani manat|Azerbaijani manats",
BAD:"2|BAD|BAD|Bosnia-Herzegovina dinar (1992\u20131994)|Bosnia-Herzegovina dinars (1992\u20131994)",BAM:"2|BAM|KM|Bosnia-Herzegovina convertible mark|Bosnia-He\
rzegovina convertible marks",BAN:"2|BAN|BAN|Bosnia-Herzegovina new dinar (1994\u20131997)|Bosnia-Herzegovina new dinars (1994\u20131997)",BBD:"2|BBD|$|Barbadian\
 dollar|Barbadian dollars",BDT:"2|BDT|\u09F3|Bangladeshi taka|Bangladeshi takas",BEC:"2|BEC|BEC|Belgian franc (convertible)|Belgian francs (convertible)",BEF:"2\
|BEF|BEF|Belgian franc|Belgian francs",BEL:"2|BEL|BEL|Belgian franc (financial)|Belgian francs (financial)",BGL:"2|BGL|BGL|Bulgarian hard lev|Bulgarian hard lev\
a",BGM:"2|BGM|BGM|Bulgarian socialist lev|Bulgarian socialist leva",BGN:"2|BGN|BGN|Bulgarian lev|Bulgarian leva",BGO:"2|BGO|BGO|Bulgarian lev (1879\u20131952)|Bulgar\
ian leva (1879\u20131952)",BHD:"3|BHD|BHD|Bahraini dinar|Bahraini dinars",BIF:"0|BIF|BIF|Burundian franc|Burundian francs",BMD:"2|BMD|$|Bermudan dollar|Bermudan\
 dollars",BND:"2|BND|$|Brunei dollar|Brunei dollars",BOB:"2|BOB|Bs|Bolivian boliviano|Bolivian bolivianos",BOL:"2|BOL|BOL|Bolivian boliviano (1863\u20131963)|Bolivia\
n bolivianos (1863\u20131963)",BOP:"2|BOP|BOP|Bolivian peso|Bolivian pesos",BOV:"2|BOV|BOV|Bolivian mvdol|Bolivian mvdols",BRB:"2|BRB|BRB|Brazilian new cruzeiro\
 (1967\u20131986)|Brazilian new cruzeiros (1967\u20131986)",BRC:"2|BRC|BRC|Brazilian cruzado (1986\u20131989)|Brazilian cruzados (1986\u20131989)",BRE:"2|BRE|BR\
E|Brazilian cruzeiro (1990\u20131993)|Brazilian cruzeiros (1990\u20131993)",BRL:"2|R$|R$|Brazilian real|Brazilian reals",BRN:"2|BRN|BRN|Brazilian new cruzado (1\
989\u20131990)|Brazilian new cruzados (1989\u20131990)",BRR:"2|BRR|BRR|Brazilian cruzeiro (1993\u20131994)|Brazilian cruzeiros (1993\u20131994)",BRZ:"2|BRZ|BRZ|\
Brazilian cruzeiro (1942\u20131967)|Brazilian cruzeiros (1942\u20131967)",BSD:"2|BSD|$|Bahamian dollar|Bahamian dollars",BTN:"2|BTN|BTN|Bhutanese ngultrum|Bhuta\
nese ngultrums",BUK:"2|BUK|BUK|Burmese kyat|Burmese kyats",BWP:"2|BWP|P|Botswanan pula|Botswanan pulas",BYB:"2|BYB|BYB|Belarusian ruble (1994\u20131999)|Belarusian r\
ubles (1994\u20131999)",BYN:"2|BYN|BYN|Belarusian ruble|Belarusian rubles",BYR:"0|BYR|BYR|Belarusian ruble (2000\u20132016)|Belarusian rubles (2000\u20132016)",
BZD:"2|BZD|$|Belize dollar|Belize dollars",CAD:"2|CA$|$|Canadian dollar|Canadian dollars",CDF:"2|CDF|CDF|Congolese franc|Congolese francs",CHE:"2|CHE|CHE|WIR eu\
ro|WIR euros",CHF:"2|CHF|CHF|Swiss franc|Swiss francs",CHW:"2|CHW|CHW|WIR franc|WIR francs",CLE:"2|CLE|CLE|Chilean escudo|Chilean escudos",CLF:"4|CLF|CLF|Chilea\
n unit of account (UF)|Chilean units of account (UF)",CLP:"0|CLP|$|Chilean peso|Chilean pesos",CNH:"2|CNH|CNH|Chinese yuan (offshore)|Chinese yuan (offshore)",CNX:"\
2|CNX|CNX|Chinese People\u2019s Bank dollar|Chinese People\u2019s Bank dollars",CNY:"2|CN\xA5|\xA5|Chinese yuan|Chinese yuan",COP:"0|COP|$|Colombian peso|Colomb\
ian pesos",COU:"2|COU|COU|Colombian real value unit|Colombian real value units",CRC:"2|CRC|\u20A1|Costa Rican col\xF3n|Costa Rican col\xF3ns",CSD:"2|CSD|CSD|Ser\
bian dinar (2002\u20132006)|Serbian dinars (2002\u20132006)",CSK:"2|CSK|CSK|Czechoslovak hard koruna|Czechoslovak hard korunas",CUC:"2|CUC|$|Cuban convertible p\
eso|Cuban convertible pesos",CUP:"2|CUP|$|Cuban peso|Cuban pesos",CVE:"2|CVE|CVE|Cape Verdean escudo|Cape Verdean escudos",CYP:"2|CYP|CYP|Cypriot pound|Cypriot \
pounds",CZK:"2|CZK|K\u010D|Czech koruna|Czech korunas",DDM:"2|DDM|DDM|East German mark|East German marks",DEM:"2|DEM|DEM|German mark|German marks",DJF:"0|DJF|DJ\
F|Djiboutian franc|Djiboutian francs",DKK:"2|DKK|kr|Danish krone|Danish kroner",DOP:"2|DOP|$|Dominican peso|Dominican pesos",DZD:"2|DZD|DZD|Algerian dinar|Alger\
ian dinars",ECS:"2|ECS|ECS|Ecuadorian sucre|Ecuadorian sucres",ECV:"2|ECV|ECV|Ecuadorian unit of constant value|Ecuadorian units of constant value",EEK:"2|EEK|E\
EK|Estonian kroon|Estonian kroons",EGP:"2|EGP|E\xA3|Egyptian pound|Egyptian pounds",ERN:"2|ERN|ERN|Eritrean nakfa|Eritrean nakfas",ESA:"2|ESA|ESA|Spanish peseta\
 (A account)|Spanish pesetas (A account)",ESB:"2|ESB|ESB|Spanish peseta (convertible account)|Spanish pesetas (convertible account)",ESP:"0|ESP|\u20A7|Spanish peseta\
|Spanish pesetas",ETB:"2|ETB|ETB|Ethiopian birr|Ethiopian birrs",EUR:"2|\u20AC|\u20AC|euro|euros",FIM:"2|FIM|FIM|Finnish markka|Finnish markkas",FJD:"2|FJD|$|Fi\
jian dollar|Fijian dollars",FKP:"2|FKP|\xA3|Falkland Islands pound|Falkland Islands pounds",FRF:"2|FRF|FRF|French franc|French francs",GBP:"2|\xA3|\xA3|British pound|\
British pounds",GEK:"2|GEK|GEK|Georgian kupon larit|Georgian kupon larits",GEL:"2|GEL|\u20BE|Georgian lari|Georgian laris",GHC:"2|GHC|GHC|Ghanaian cedi (1979\u201320\
07)|Ghanaian cedis (1979\u20132007)",GHS:"2|GHS|GH\u20B5|Ghanaian cedi|Ghanaian cedis",GIP:"2|GIP|\xA3|Gibraltar pound|Gibraltar pounds",GMD:"2|GMD|GMD|Gambian \
dalasi|Gambian dalasis",GNF:"0|GNF|FG|Guinean franc|Guinean francs",GNS:"2|GNS|GNS|Guinean syli|Guinean sylis",GQE:"2|GQE|GQE|Equatorial Guinean ekwele|Equatori\
al Guinean ekwele",GRD:"2|GRD|GRD|Greek drachma|Greek drachmas",GTQ:"2|GTQ|Q|Guatemalan quetzal|Guatemalan quetzals",GWE:"2|GWE|GWE|Portuguese Guinea escudo|Por\
tuguese Guinea escudos",GWP:"2|GWP|GWP|Guinea-Bissau peso|Guinea-Bissau pesos",GYD:"2|GYD|$|Guyanaese dollar|Guyanaese dollars",HKD:"2|HK$|$|Hong Kong dollar|Ho\
ng Kong dollars",HNL:"2|HNL|L|Honduran lempira|Honduran lempiras",HRD:"2|HRD|HRD|Croatian dinar|Croatian dinars",HRK:"2|HRK|kn|Croatian kuna|Croatian kunas",HTG:"\
2|HTG|HTG|Haitian gourde|Haitian gourdes",HUF:"0|HUF|Ft|Hungarian forint|Hungarian forints",IDR:"0|IDR|Rp|Indonesian rupiah|Indonesian rupiahs",IEP:"2|IEP|IEP|I\
rish pound|Irish pounds",ILP:"2|ILP|ILP|Israeli pound|Israeli pounds",ILR:"2|ILR|ILR|Israeli shekel (1980\u20131985)|Israeli shekels (1980\u20131985)",ILS:"2|\u20AA|\
\u20AA|Israeli new shekel|Israeli new shekels",INR:"2|\u20B9|\u20B9|Indian rupee|Indian rupees",IQD:"0|IQD|IQD|Iraqi dinar|Iraqi dinars",IRR:"0|IRR|IRR|Iranian \
rial|Iranian rials",ISJ:"2|ISJ|ISJ|Icelandic kr\xF3na (1918\u20131981)|Icelandic kr\xF3nur (1918\u20131981)",ISK:"0|ISK|kr|Icelandic kr\xF3na|Icelandic kr\xF3nur",
ITL:"0|ITL|ITL|Italian lira|Italian liras",JMD:"2|JMD|$|Jamaican dollar|Jamaican dollars",JOD:"3|JOD|JOD|Jordanian dinar|Jordanian dinars",JPY:"0|\xA5|\xA5|Japanese y\
en|Japanese yen",KES:"2|KES|KES|Kenyan shilling|Kenyan shillings",KGS:"2|KGS|\u20C0|Kyrgyz som|Kyrgyz soms",KHR:"2|KHR|\u17DB|Cambodian riel|Cambodian riels",KMF:"\
0|KMF|CF|Comorian franc|Comorian francs",KPW:"0|KPW|\u20A9|North Korean won|North Korean won",KRH:"2|KRH|KRH|South Korean hwan (1953\u20131962)|South Korean hwan (19\
53\u20131962)",KRO:"2|KRO|KRO|South Korean won (1945\u20131953)|South Korean won (1945\u20131953)",KRW:"0|\u20A9|\u20A9|South Korean won|South Korean won",KWD:"\
3|KWD|KWD|Kuwaiti dinar|Kuwaiti dinars",KYD:"2|KYD|$|Cayman Islands dollar|Cayman Islands dollars",KZT:"2|KZT|\u20B8|Kazakhstani tenge|Kazakhstani tenges",LAK:"\
0|LAK|\u20AD|Laotian kip|Laotian kips",LBP:"0|LBP|L\xA3|Lebanese pound|Lebanese pounds",LKR:"2|LKR|Rs|Sri Lankan rupee|Sri Lankan rupees",LRD:"2|LRD|$|Liberian \
dollar|Liberian dollars",LSL:"2|LSL|LSL|Lesotho loti|Lesotho lotis",LTL:"2|LTL|Lt|Lithuanian litas|Lithuanian litai",LTT:"2|LTT|LTT|Lithuanian talonas|Lithuania\
n talonases",LUC:"2|LUC|LUC|Luxembourgian convertible franc|Luxembourgian convertible francs",LUF:"0|LUF|LUF|Luxembourgian franc|Luxembourgian francs",LUL:"2|LU\
L|LUL|Luxembourg financial franc|Luxembourg financial francs",LVL:"2|LVL|Ls|Latvian lats|Latvian lati",LVR:"2|LVR|LVR|Latvian ruble|Latvian rubles",LYD:"3|LYD|L\
YD|Libyan dinar|Libyan dinars",MAD:"2|MAD|MAD|Moroccan dirham|Moroccan dirhams",MAF:"2|MAF|MAF|Moroccan franc|Moroccan francs",MCF:"2|MCF|MCF|Monegasque franc|M\
onegasque francs",MDC:"2|MDC|MDC|Moldovan cupon|Moldovan cupon",MDL:"2|MDL|MDL|Moldovan leu|Moldovan lei",MGA:"0|MGA|Ar|Malagasy ariary|Malagasy ariaries",MGF:"\
0|MGF|MGF|Malagasy franc|Malagasy francs",MKD:"2|MKD|MKD|Macedonian denar|Macedonian denari",MKN:"2|MKN|MKN|Macedonian denar (1992\u20131993)|Macedonian denari (1992\
\u20131993)",MLF:"2|MLF|MLF|Malian franc|Malian francs",MMK:"0|MMK|K|Myanmar kyat|Myanmar kyats",MNT:"2|MNT|\u20AE|Mongolian tugrik|Mongolian tugriks",MOP:"2|MO\
P|MOP|Macanese pataca|Macanese patacas",MRO:"0|MRO|MRO|Mauritanian ouguiya (1973\u20132017)|Mauritanian ouguiyas (1973\u20132017)",MRU:"2|MRU|MRU|Mauritanian ou\
guiya|Mauritanian ouguiyas",MTL:"2|MTL|MTL|Maltese lira|Maltese lira",MTP:"2|MTP|MTP|Maltese pound|Maltese pounds",MUR:"2|MUR|Rs|Mauritian rupee|Mauritian rupee\
s",MVP:"2|MVP|MVP|Maldivian rupee (1947\u20131981)|Maldivian rupees (1947\u20131981)",MVR:"2|MVR|MVR|Maldivian rufiyaa|Maldivian rufiyaas",MWK:"2|MWK|MWK|Malawi\
an kwacha|Malawian kwachas",MXN:"2|MX$|$|Mexican peso|Mexican pesos",MXP:"2|MXP|MXP|Mexican silver peso (1861\u20131992)|Mexican silver pesos (1861\u20131992)",
MXV:"2|MXV|MXV|Mexican investment unit|Mexican investment units",MYR:"2|MYR|RM|Malaysian ringgit|Malaysian ringgits",MZE:"2|MZE|MZE|Mozambican escudo|Mozambican\
 escudos",MZM:"2|MZM|MZM|Mozambican metical (1980\u20132006)|Mozambican meticals (1980\u20132006)",MZN:"2|MZN|MZN|Mozambican metical|Mozambican meticals",NAD:"2\
|NAD|$|Namibian dollar|Namibian dollars",NGN:"2|NGN|\u20A6|Nigerian naira|Nigerian nairas",NIC:"2|NIC|NIC|Nicaraguan c\xF3rdoba (1988\u20131991)|Nicaraguan c\xF3rdobas (19\
88\u20131991)",NIO:"2|NIO|C$|Nicaraguan c\xF3rdoba|Nicaraguan c\xF3rdobas",NLG:"2|NLG|NLG|Dutch guilder|Dutch guilders",NOK:"2|NOK|kr|Norwegian krone|Norwegian \
kroner",NPR:"2|NPR|Rs|Nepalese rupee|Nepalese rupees",NZD:"2|NZ$|$|New Zealand dollar|New Zealand dollars",OMR:"3|OMR|OMR|Omani rial|Omani rials",PAB:"2|PAB|PAB\
|Panamanian balboa|Panamanian balboas",PEI:"2|PEI|PEI|Peruvian inti|Peruvian intis",PEN:"2|PEN|PEN|Peruvian sol|Peruvian soles",PES:"2|PES|PES|Peruvian sol (186\
3\u20131965)|Peruvian soles (1863\u20131965)",PGK:"2|PGK|PGK|Papua New Guinean kina|Papua New Guinean kina",PHP:"2|\u20B1|\u20B1|Philippine peso|Philippine pesos",
PKR:"0|PKR|Rs|Pakistani rupee|Pakistani rupees",PLN:"2|PLN|z\u0142|Polish zloty|Polish zlotys",PLZ:"2|PLZ|PLZ|Polish zloty (PLZ)|Polish zlotys (PLZ)",PTE:"2|PTE\
|PTE|Portuguese escudo|Portuguese escudos",PYG:"0|PYG|\u20B2|Paraguayan guarani|Paraguayan guaranis",QAR:"2|QAR|QAR|Qatari riyal|Qatari riyals",RHD:"2|RHD|RHD|R\
hodesian dollar|Rhodesian dollars",ROL:"2|ROL|ROL|Romanian leu (1952\u20132006)|Romanian Lei (1952\u20132006)",RON:"2|RON|lei|Romanian leu|Romanian lei",RSD:"2|\
RSD|RSD|Serbian dinar|Serbian dinars",RUB:"2|RUB|\u20BD|Russian ruble|Russian rubles",RUR:"2|RUR|RUR|Russian ruble (1991\u20131998)|Russian rubles (1991\u20131998)",
RWF:"0|RWF|RF|Rwandan franc|Rwandan francs",SAR:"2|SAR|SAR|Saudi riyal|Saudi riyals",SBD:"2|SBD|$|Solomon Islands dollar|Solomon Islands dollars",SCR:"2|SCR|SCR\
|Seychellois rupee|Seychellois rupees",SDD:"2|SDD|SDD|Sudanese dinar (1992\u20132007)|Sudanese dinars (1992\u20132007)",SDG:"2|SDG|SDG|Sudanese pound|Sudanese p\
ounds",SDP:"2|SDP|SDP|Sudanese pound (1957\u20131998)|Sudanese pounds (1957\u20131998)",SEK:"2|SEK|kr|Swedish krona|Swedish kronor",SGD:"2|SGD|$|Singapore dolla\
r|Singapore dollars",SHP:"2|SHP|\xA3|St. Helena pound|St. Helena pounds",SIT:"2|SIT|SIT|Slovenian tolar|Slovenian tolars",SKK:"2|SKK|SKK|Slovak koruna|Slovak ko\
runas",SLE:"2|SLE|SLE|Sierra Leonean leone|Sierra Leonean leones",SLL:"0|SLL|SLL|Sierra Leonean leone (1964\u20142022)|Sierra Leonean leones (1964\u20142022)",SOS:"\
0|SOS|SOS|Somali shilling|Somali shillings",SRD:"2|SRD|$|Surinamese dollar|Surinamese dollars",SRG:"2|SRG|SRG|Surinamese guilder|Surinamese guilders",SSP:"2|SSP\
|\xA3|South Sudanese pound|South Sudanese pounds",STD:"0|STD|STD|S\xE3o Tom\xE9 & Pr\xEDncipe dobra (1977\u20132017)|S\xE3o Tom\xE9 & Pr\xEDncipe dobras (1977\u20132017)",
STN:"2|STN|Db|S\xE3o Tom\xE9 & Pr\xEDncipe dobra|S\xE3o Tom\xE9 & Pr\xEDncipe dobras",SUR:"2|SUR|SUR|Soviet rouble|Soviet roubles",SVC:"2|SVC|SVC|Salvadoran col\
\xF3n|Salvadoran colones",SYP:"0|SYP|\xA3|Syrian pound|Syrian pounds",SZL:"2|SZL|SZL|Swazi lilangeni|Swazi emalangeni",THB:"2|THB|\u0E3F|Thai baht|Thai baht",TJR:"\
2|TJR|TJR|Tajikistani ruble|Tajikistani rubles",TJS:"2|TJS|TJS|Tajikistani somoni|Tajikistani somonis",TMM:"0|TMM|TMM|Turkmenistani manat (1993\u20132009)|Turkmenist\
ani manat (1993\u20132009)",TMT:"2|TMT|TMT|Turkmenistani manat|Turkmenistani manat",TND:"3|TND|TND|Tunisian dinar|Tunisian dinars",TOP:"2|TOP|T$|Tongan pa\u02BBanga|\
Tongan pa\u02BBanga",TPE:"2|TPE|TPE|Timorese escudo|Timorese escudos",TRL:"0|TRL|TRL|Turkish lira (1922\u20132005)|Turkish Lira (1922\u20132005)",TRY:"2|TRY|\u20BA|T\
urkish lira|Turkish Lira",TTD:"2|TTD|$|Trinidad & Tobago dollar|Trinidad & Tobago dollars",TWD:"2|NT$|$|New Taiwan dollar|New Taiwan dollars",TZS:"2|TZS|TZS|Tan\
zanian shilling|Tanzanian shillings",UAH:"2|UAH|\u20B4|Ukrainian hryvnia|Ukrainian hryvnias",UAK:"2|UAK|UAK|Ukrainian karbovanets|Ukrainian karbovantsiv",UGS:"2\
|UGS|UGS|Ugandan shilling (1966\u20131987)|Ugandan shillings (1966\u20131987)",UGX:"0|UGX|UGX|Ugandan shilling|Ugandan shillings",USD:"2|$|$|US dollar|US dollar\
s",USN:"2|USN|USN|US dollar (next day)|US dollars (next day)",USS:"2|USS|USS|US dollar (same day)|US dollars (same day)",UYI:"0|UYI|UYI|Uruguayan peso (indexed \
units)|Uruguayan pesos (indexed units)",UYP:"2|UYP|UYP|Uruguayan peso (1975\u20131993)|Uruguayan pesos (1975\u20131993)",UYU:"2|UYU|$|Uruguayan peso|Uruguayan p\
esos",UYW:"4|UYW|UYW|Uruguayan nominal wage index unit|Uruguayan nominal wage index units",UZS:"2|UZS|UZS|Uzbekistani som|Uzbekistani som",VEB:"2|VEB|VEB|Venezu\
elan bol\xEDvar (1871\u20132008)|Venezuelan bol\xEDvars (1871\u20132008)",VED:"2|VED|VED|Bol\xEDvar Soberano|Bol\xEDvar Soberanos",VEF:"2|VEF|Bs|Venezuelan bol\xED\
var (2008\u20132018)|Venezuelan bol\xEDvars (2008\u20132018)",VES:"2|VES|VES|Venezuelan bol\xEDvar|Venezuelan bol\xEDvars",VND:"0|\u20AB|\u20AB|Vietnamese dong|Vietnamese\
 dong",VNN:"2|VNN|VNN|Vietnamese dong (1978\u20131985)|Vietnamese dong (1978\u20131985)",VUV:"0|VUV|VUV|Vanuatu vatu|Vanuatu vatus",WST:"2|WST|WST|Samoan tala|S\
amoan tala",XAF:"0|FCFA|FCFA|Central African CFA franc|Central African CFA francs",XAG:"2|XAG|XAG|troy ounce of silver|troy ounces of silver",XAU:"2|XAU|XAU|tro\
y ounce of gold|troy ounces of gold",XBA:"2|XBA|XBA|European composite unit|European composite units",XBB:"2|XBB|XBB|European monetary unit|European monetary un\
its",XBC:"2|XBC|XBC|European unit of account (XBC)|European units of account (XBC)",XBD:"2|XBD|XBD|European unit of account (XBD)|European units of account (XBD\
)",XCD:"2|EC$|$|East Caribbean dollar|East Caribbean dollars",XCG:"2|Cg.|Cg.|Caribbean guilder|Caribbean guilders",XDR:"2|XDR|XDR|special drawing rights|special\
 drawing rights",XEU:"2|XEU|XEU|European currency unit|European currency units",XFO:"2|XFO|XFO|French gold franc|French gold francs",XFU:"2|XFU|XFU|French UIC-f\
ranc|French UIC-francs",XOF:"0|F\u202FCFA|F\u202FCFA|West African CFA franc|West African CFA francs",XPD:"2|XPD|XPD|troy ounce of palladium|troy ounces of palla\
dium",XPF:"0|CFPF|CFPF|CFP franc|CFP francs",XPT:"2|XPT|XPT|troy ounce of platinum|troy ounces of platinum",XRE:"2|XRE|XRE|RINET Funds unit|RINET Funds units",XSU:"\
2|XSU|XSU|Sucre|Sucres",XTS:"2|XTS|XTS|Testing Currency unit|Testing Currency units",XUA:"2|XUA|XUA|ADB unit of account|ADB units of account",XXX:"2|\xA4|\xA4|(unknow\
n unit of currency)|(unknown currency)",YDD:"2|YDD|YDD|Yemeni dinar|Yemeni dinars",YER:"0|YER|YER|Yemeni rial|Yemeni rials",YUD:"2|YUD|YUD|Yugoslavian hard dina\
r (1966\u20131990)|Yugoslavian hard dinars (1966\u20131990)",YUM:"2|YUM|YUM|Yugoslavian new dinar (1994\u20132002)|Yugoslavian new dinars (1994\u20132002)",YUN:"\
2|YUN|YUN|Yugoslavian convertible dinar (1990\u20131992)|Yugoslavian convertible dinars (1990\u20131992)",YUR:"2|YUR|YUR|Yugoslavian reformed dinar (1992\u20131993)|\
Yugoslavian reformed dinars (1992\u20131993)",ZAL:"2|ZAL|ZAL|South African rand (financial)|South African rands (financial)",ZAR:"2|ZAR|R|South African rand|Sou\
th African rand",ZMK:"0|ZMK|ZMK|Zambian kwacha (1968\u20132012)|Zambian kwachas (1968\u20132012)",ZMW:"2|ZMW|ZK|Zambian kwacha|Zambian kwachas",ZRN:"2|ZRN|ZRN|Z\
airean new zaire (1993\u20131998)|Zairean new zaires (1993\u20131998)",ZRZ:"2|ZRZ|ZRZ|Zairean zaire (1971\u20131993)|Zairean zaires (1971\u20131993)",ZWD:"0|ZWD\
|ZWD|Zimbabwean dollar (1980\u20132008)|Zimbabwean dollars (1980\u20132008)",ZWG:"2|ZWG|ZWG|Zimbabwean gold|Zimbabwean gold",ZWL:"2|ZWL|ZWL|Zimbabwean dollar (2\
009\u20132024)|Zimbabwean dollars (2009\u20132024)",ZWR:"2|ZWR|ZWR|Zimbabwean dollar (2008)|Zimbabwean dollars (2008)"},units:{acre:"# acre|# acres|# ac|# ac|#a\
c|#ac",bit:"# bit|# bits|# bit|# bit|#bit|#bit",byte:"# byte|# bytes|# byte|# byte|#B|#B",celsius:"# degree Celsius|# degrees Celsius|#\xB0C|#\xB0C|#\xB0C|#\xB0C",
centimeter:"# centimeter|# centimeters|# cm|# cm|#cm|#cm",day:"# day|# days|# day|# days|#d|#d",degree:"# degree|# degrees|# deg|# deg|#\xB0|#\xB0",fahrenheit:"\
# degree Fahrenheit|# degrees Fahrenheit|#\xB0F|#\xB0F|#\xB0|#\xB0","fluid-ounce":"# fluid ounce|# fluid ounces|# fl oz|# fl oz|#fl oz|#fl oz",foot:"# foot|# fe\
et|# ft|# ft|#\u2032|#\u2032",gallon:"# gallon|# gallons|# gal|# gal|#gal|#gal",gigabit:"# gigabit|# gigabits|# Gb|# Gb|#Gb|#Gb",gigabyte:"# gigabyte|# gigabyte\
s|# GB|# GB|#GB|#GB",gram:"# gram|# grams|# g|# g|#g|#g",hectare:"# hectare|# hectares|# ha|# ha|#ha|#ha",hour:"# hour|# hours|# hr|# hr|#h|#h",inch:"# inch|# i\
nches|# in|# in|#\u2033|#\u2033",kilobit:"# kilobit|# kilobits|# kb|# kb|#kb|#kb",kilobyte:"# kilobyte|# kilobytes|# kB|# kB|#kB|#kB",kilogram:"# kilogram|# kil\
ograms|# kg|# kg|#kg|#kg",kilometer:"# kilometer|# kilometers|# km|# km|#km|#km",liter:"# liter|# liters|# L|# L|#L|#L",megabit:"# megabit|# megabits|# Mb|# Mb|\
#Mb|#Mb",megabyte:"# megabyte|# megabytes|# MB|# MB|#MB|#MB",meter:"# meter|# meters|# m|# m|#m|#m",microsecond:"# microsecond|# microseconds|# \u03BCs|# \u03BCs|#\u03BCs|#\u03BCs",
mile:"# mile|# miles|# mi|# mi|#mi|#mi","mile-scandinavian":"# mile-scandinavian|# miles-scandinavian|# smi|# smi|#smi|#smi",milliliter:"# milliliter|# millilit\
ers|# mL|# mL|#mL|#mL",millimeter:"# millimeter|# millimeters|# mm|# mm|#mm|#mm",millisecond:"# millisecond|# milliseconds|# ms|# ms|#ms|#ms",minute:"# minute|#\
 minutes|# min|# min|#m|#m",month:"# month|# months|# mth|# mths|#m|#m",nanosecond:"# nanosecond|# nanoseconds|# ns|# ns|#ns|#ns",ounce:"# ounce|# ounces|# oz|#\
 oz|#oz|#oz",percent:"# percent|# percent|#%|#%|#%|#%",petabyte:"# petabyte|# petabytes|# PB|# PB|#PB|#PB",pound:"# pound|# pounds|# lb|# lb|##|##",second:"# se\
cond|# seconds|# sec|# sec|#s|#s",stone:"# stone|# stones|# st|# st|#st|#st",terabit:"# terabit|# terabits|# Tb|# Tb|#Tb|#Tb",terabyte:"# terabyte|# terabytes|#\
 TB|# TB|#TB|#TB",week:"# week|# weeks|# wk|# wks|#w|#w",yard:"# yard|# yards|# yd|# yd|#yd|#yd",year:"# year|# years|# yr|# yrs|#y|#y","bit-per-second":"# bit \
per second|# bits per second|# bit/s|# bit/s|#bit/s|#bit/s","byte-per-second":"# byte per second|# bytes per second|# byte/s|# byte/s|#B/s|#B/s","kilobit-per-se\
cond":"# kilobit per second|# kilobits per second|# kb/s|# kb/s|#kb/s|#kb/s","kilobyte-per-second":"# kilobyte per second|# kilobytes per second|# kB/s|# kB/s|#\
kB/s|#kB/s","megabit-per-second":"# megabit per second|# megabits per second|# Mb/s|# Mb/s|#Mb/s|#Mb/s","megabyte-per-second":"# megabyte per second|# megabytes\
 per second|# MB/s|# MB/s|#MB/s|#MB/s","gigabit-per-second":"# gigabit per second|# gigabits per second|# Gb/s|# Gb/s|#Gb/s|#Gb/s","gigabyte-per-second":"# giga\
byte per second|# gigabytes per second|# GB/s|# GB/s|#GB/s|#GB/s","meter-per-second":"# meter per second|# meters per second|# m/s|# m/s|#m/s|#m/s","kilometer-p\
er-hour":"# kilometer per hour|# kilometers per hour|# km/h|# km/h|#km/h|#km/h","mile-per-hour":"# mile per hour|# miles per hour|# mph|# mph|#mph|#mph","mile-p\
er-gallon":"# mile per gallon|# miles per gallon|# mpg|# mpg|#mpg|#mpg","liter-per-kilometer":"# liter per kilometer|# liters per kilometer|# L/km|# L/km|#L/km|\
#L/km"}};var currencies=cldr_default.currencies;var units=cldr_default.units;function readLabel(options){const style=choice(options,"style",["decimal","percent","currenc\
y","unit"])??"decimal";switch(style){case"currency":return currencyLabel(options);case"unit":return unitLabel(options);case"percent":return{resolved:{style},fractionDigits:[
0,0],attach:(sign,number)=>[...sign,...number,{type:"percentSign",value:"%"}]};default:return{resolved:{style},fractionDigits:[0,3],attach:(sign,number)=>sign.concat(
number)}}}function currencyLabel(options){if(options.currency===void 0)throw new TypeError('Currency code is required with currency style: add currency: "USD"');
const currency=`${options.currency}`.toUpperCase();if(!/^[A-Z]{3}$/.test(currency))throw new RangeError(`Invalid currency code "${options.currency}": use three \
letters, such as "USD"`);const currencyDisplay=choice(options,"currencyDisplay",["symbol","narrowSymbol","code","name"])??"symbol";const currencySign=choice(options,
"currencySign",["standard","accounting"])??"standard";const[digits=2,symbol=currency,narrowSymbol=currency,one=currency,other=currency]=currencies[currency]?.split(
"|")??[];const resolved={style:"currency",currency,currencyDisplay,currencySign};const fractionDigits=[Number(digits),Number(digits)];if(currencyDisplay==="name"){
return{resolved,fractionDigits,attach:(sign,number,singular)=>[...sign,...number,...literal(" "),{type:"currency",value:singular?one:other}]}}const value={symbol,
narrowSymbol,code:currency}[currencyDisplay];const gap=/\p{S}$/u.test(value)?"":"\xA0";return{resolved,fractionDigits,accounting:currencySign==="accounting",terse:true,
attach:(sign,number)=>[...sign,{type:"currency",value},...literal(number[0].type==="integer"?gap:""),...number]}}function unitLabel(options){if(options.unit===void 0)
throw new TypeError('Unit is required with unit style: add one, such as unit: "megabyte"');const unit=`${options.unit}`;if(!Object.hasOwn(units,unit))throw new RangeError(
`The unit "${unit}" is not available: format the number alone and append the unit`);const unitDisplay=choice(options,"unitDisplay",widths)??"short";const[one,other]=units[unit].
split("|").slice(widths.indexOf(unitDisplay)*2);return{resolved:{style:"unit",unit,unitDisplay},fractionDigits:[0,3],attach(sign,number,singular){const suffix=(singular?
one:other).slice(1);const value=suffix.trimStart();return[...sign,...number,...literal(suffix.slice(0,-value.length)),{type:"unit",value}]}}}var advice="build the text with toFixed and replace";var compactSuffixes={short:["K","M","B","T"],long:["thousand","million","billion","trillion"]};var NumberFormat=class extends Service{#locale;#label;#rounding;#notation;#compactDisplay;#signDisplay;#grouping;constructor(locales,options={}){
super();this.#locale=resolveLocale(locales,advice);choice(options,"numberingSystem",["latn"]);this.#label=readLabel(options);this.#notation=choice(options,"nota\
tion",["standard","scientific","engineering","compact"])??"standard";if(this.#notation==="compact"&&this.#label.accounting)throw new RangeError("Compact notatio\
n is not available with the accounting sign: use one of them");this.#compactDisplay=choice(options,"compactDisplay",["short","long"])??"short";this.#signDisplay=
choice(options,"signDisplay",["auto","never","always","exceptZero","negative"])??"auto";this.#rounding=readRounding(options,...this.#label.fractionDigits,this.#notation===
"compact");this.#grouping=readGrouping(options,this.#notation==="compact"?"min2":"auto")}get format(){return value=>joinParts(this.formatToParts(value))}formatToParts(input){
const decimal=toDecimal(input);if(typeof decimal==="number"){const nan=Number.isNaN(decimal);return this.#decorate([nan?{type:"nan",value:"NaN"}:{type:"infinity",
value:"\u221E"}],decimal<0,nan,false)}const[{value,whole,fraction},power]=this.#scale(this.#label.resolved.style==="percent"?shift(decimal,2):decimal);const parts=this.#group(
whole);if(fraction!=="")parts.push({type:"decimal",value:"."},{type:"fraction",value:fraction});parts.push(...this.#suffix(power));return this.#decorate(parts,value.
negative,value.digits===0n,power===0&&fraction===""&&Number(whole)===1)}formatRange(){throw new RangeError("formatRange is not available: format each end and jo\
in them")}resolvedOptions(){return defined({locale:this.#locale,numberingSystem:"latn",...this.#label.resolved,...this.#rounding,useGrouping:this.#grouping,notation:this.#notation,
compactDisplay:this.#notation==="compact"?this.#compactDisplay:void 0,signDisplay:this.#signDisplay})}#scale(value){if(this.#notation==="standard")return[round(
value,this.#rounding),0];const power=this.#power(magnitude(value));const rounded=round(shift(value,-power),this.#rounding);const carried=rounded.value.digits===
0n?power:this.#power(magnitude(rounded.value)+power);return carried===power?[rounded,power]:[round(shift(rounded.value,power-carried),this.#rounding),carried]}#power(leading){
if(this.#notation==="scientific")return leading;const thousands=Math.floor(leading/3);return 3*(this.#notation==="engineering"?thousands:Math.min(Math.max(thousands,
0),compactSuffixes.short.length))}#group(whole){const grouped=this.#grouping!==false&&whole.length>(this.#grouping==="min2"?4:3);const first=grouped?whole.length%
3||3:whole.length;const parts=[{type:"integer",value:whole.slice(0,first)}];for(let i=first;i<whole.length;i+=3)parts.push({type:"group",value:","},{type:"integ\
er",value:whole.slice(i,i+3)});return parts}#suffix(power){if(this.#notation==="scientific"||this.#notation==="engineering"){const minus=power<0?[{type:"exponen\
tMinusSign",value:"-"}]:[];return[{type:"exponentSeparator",value:"E"},...minus,{type:"exponentInteger",value:`${Math.abs(power)}`}]}if(power===0)return[];const display=this.#label.
terse?"short":this.#compactDisplay;return[...literal(display==="long"?" ":""),{type:"compact",value:compactSuffixes[display][power/3-1]}]}#decorate(number,negative,zero,singular){
const display=this.#signDisplay;const hidden=display==="never"||zero&&(display==="exceptZero"||display==="negative");const{attach,accounting}=this.#label;if(hidden||
!negative&&(display==="auto"||display==="negative"))return attach([],number,singular);if(!negative)return attach([{type:"plusSign",value:"+"}],number,singular);
if(accounting)return[...attach(literal("("),number,singular),...literal(")")];return attach([{type:"minusSign",value:"-"}],number,singular)}};function readGrouping(options,fallback){
const value=options.useGrouping;if(value===void 0||value==="true"||value==="false")return fallback;if(value===true)return"always";return value?choice(options,"u\
seGrouping",["auto","always","min2"])??fallback:false}var PluralRules=class extends Service{#locale;#type;#rounding;constructor(locales,options={}){super();this.#locale=
resolveLocale(locales,"choose the form with a condition");this.#type=choice(options,"type",["cardinal","ordinal"])??"cardinal";this.#rounding=readRounding(options,
0,3)}select(input){const decimal=toDecimal(Number(input));if(typeof decimal==="number")return"other";const{whole,fraction}=round(decimal,this.#rounding);if(this.#type===
"cardinal")return Number(whole)===1&&fraction===""?"one":"other";if(Number(fraction)!==0||whole.at(-2)==="1")return"other";return["one","two","few"][Number(whole.
at(-1))-1]??"other"}resolvedOptions(){const pluralCategories=this.#type==="cardinal"?["one","other"]:["few","one","two","other"];return{locale:this.#locale,type:this.#type,
...this.#rounding,pluralCategories}}};var formatFor=reusing((locales,options)=>new NumberFormat(locales,options).format);function toLocaleString(locales,options){
return formatFor(locales,options)(this)}
return { ...module.exports };
})
